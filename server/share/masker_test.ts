import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { deflateSync, gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { Pacer } from "../../model/span/pacer.ts";
import { Masker } from "./masker.ts";

const base64 = (text) => Buffer.from(text).toString("base64");
const ascii = (text) =>
  JSON.stringify(text).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** Each puts a text into another form, and takes it out again. */
const LAYERS = {
  json: [(text) => JSON.stringify({ said: text }), (text) => JSON.parse(text).said],
  asciiJson: [(text) => `[${ascii(text)}]`, (text) => JSON.parse(text)[0]],
  jsonInProse: [(text) => `Got ${ascii(text)}`, (text) => JSON.parse(text.slice(4))],
  url: [
    (text) => `https://a.example/?${new URLSearchParams({ q: text })}`,
    (text) => new URL(text).searchParams.get("q"),
  ],
  base64: [(text) => base64(text), (text) => Buffer.from(text, "base64").toString()],
  gzip: [(text) => base64(gzipSync(text)), null],
};

Deno.test("a text is masked under any two layers of JSON, URL, base64 and gzip", () => {
  for (const secret of ["Ann Lee", 'pa"ss\\wörd/1', "ann+1@example.com", "山田", "key-😀-9"]) {
    const masker = new Masker([secret]);
    for (const [inner, [wrapInner]] of Object.entries(LAYERS)) {
      for (const [outer, [wrapOuter]] of Object.entries(LAYERS)) {
        for (const before of ["", "a ", "ab "]) {
          const masked = masker.mask(wrapOuter(wrapInner(`${before}${secret} called`)));
          assert.match(masked, /MASKED_1/, `${secret} in ${inner} in ${outer}`);
        }
        const innocent = wrapOuter(wrapInner("Nobody else called"));
        assert.equal(masker.mask(innocent), innocent);
      }
    }
  }
});

Deno.test("other spellings are masked, and the words around them stay", () => {
  const masker = new Masker(["José O'Neil"]);
  for (
    const spelt of [
      "JOSÉ o'neil",
      "Jose\u0301 O'Neil",
      "José\n  O'Neil",
      "Jos\\xe9 O\\'Neil",
      "Jos\\xc3\\xa9 O\\'Neil",
      "Jos&#233;&nbsp;O&#39;Neil",
      "Jos=C3=A9 O'Neil",
      "Jos%25C3%25A9%2520O%2527Neil",
      "josé-o_neil",
      "José O#39;Neil",
      Buffer.from("José O'Neil").toString("hex"),
      base64(deflateSync("José O'Neil")),
      `files/${base64("José O'Neil")}`,
      base64(`${"x".repeat(52)}José O'Neil${"y".repeat(70)}`).replace(/.{76}/g, "$&\r\n"),
    ]
  ) assert.match(masker.mask(`to ${spelt}, now`), /^to MASKED_1(?:_IN_\d)?, now$/, spelt);
  const wide = base64(Buffer.from("Ann Lee", "utf16le"));
  assert.equal(new Masker(["Ann Lee"]).mask(wide), "MASKED_1_IN_1");
});

Deno.test("a text is masked that has, or follows, what looks like an escape", () => {
  const masker = new Masker(["C:\\new%41", "nancy lee"]);
  assert.equal(masker.mask('cut "C:\\\\new%41 C%3A%5Cnew%2541'), 'cut "MASKED_1 MASKED_1');
  assert.equal(masker.mask("users\\nancy%20lee\\docs"), "users\\MASKED_2\\docs");
});

Deno.test("JSON stays JSON, with its other values exactly as they were", () => {
  const masker = new Masker(["4111111111111111", "nancy", "Ann Lee", "Lee Smith"]);
  assert.equal(
    masker.mask(
      '{"card": 4111111111111111, "id": 9007199254740993, "a":"\\nancy", "Nancy":"Ann Lee Smith"}',
    ),
    '{"card": "MASKED_1", "id": 9007199254740993, "a":"\\nancy", "MASKED_2":"MASKED_3"}',
  );
  assert.deepEqual(masker.found, [1, 1, 1, 1]);
  assert.equal(new Masker(['"pin": 12']).mask('{"pin": 12}'), "{MASKED_1}");
});

Deno.test("no text outlives its mask in a JSON value", () => {
  const text = fc.string({ unit: "grapheme", minLength: 4, maxLength: 12 })
    .map((text) => text.trim()).filter((text) => text.length > 3);
  fc.assert(
    fc.property(text, fc.string(), (secret, around) => {
      const masked = new Masker([secret]).mask(JSON.stringify({ v: around + secret + around }));
      assert.ok(!masked.includes(JSON.stringify(secret).slice(1, -1)));
    }),
    { numRuns: 200 },
  );
});

Deno.test("files are counted, dropped on request, and dropped where a mask cannot look", () => {
  const image = `data:image/png;base64,iVBORw0KGgo${randomBytes(3000).toString("base64")}`;
  const zip = base64(Buffer.concat([Buffer.from("PK\x03\x04"), randomBytes(600)]));
  const value = JSON.stringify({ image, again: image, zip, text: "kept" });

  const plain = new Masker([]);
  assert.equal(plain.mask(value), value);
  assert.equal(plain.files.size, 2);
  const masking = new Masker(["Ann Lee"]);
  assert.equal(masking.mask(value), value.replace(zip, "LEFT_OUT_2"));
  assert.deepEqual([masking.files.size, masking.removedFiles.size], [1, 1]);
  assert.equal(
    new Masker([], true).mask(value),
    '{"image":"LEFT_OUT_1","again":"LEFT_OUT_1","zip":"LEFT_OUT_2","text":"kept"}',
  );
});

Deno.test("long runs of one character and huge values are got through", () => {
  const masker = new Masker(["a b\\c", "ann@example.com"]);
  const values = [..."\\ a%@_", "\\n", "a ", "A".repeat(76) + "\n"]
    .map((unit) => unit.repeat(100_000 / unit.length));
  values.push(`data:image/png;base64,${"iVBORw0K".repeat(1_000_000)}`);
  for (const value of values) {
    assert.ok(masker.mask(JSON.stringify([value])) === JSON.stringify([value]));
  }
});

Deno.test("data with more layers than are looked through is left out", () => {
  let text = "The customer is Ann Lee.";
  for (let layer = 0; layer < 6; layer++) text = btoa(text);
  assert.equal(new Masker(["Ann Lee"]).mask(`payload: ${text}`), "payload: LEFT_OUT_1");
});

Deno.test("a large image is searched to its end, whether or not that is done beforehand", async () => {
  const noise = Buffer.alloc(600_000, Buffer.from([0xff, 1, 0xc3, 7, 0x90]));
  const image = (text) =>
    Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), noise, Buffer.from(text), noise]);
  for (const isPrepared of [false, true]) {
    const [withName, without] = await Promise.all(["By Ann Lee", "By nobody"].map(async (text) => {
      const masker = new Masker(["Ann Lee"]);
      const json = JSON.stringify([`data:image/png;base64,${image(text).toString("base64")}`]);
      if (isPrepared) await masker.searchLargeFiles(JSON.stringify(json), new Pacer());
      const masked = masker.mask(json);
      return masked === json ? "unchanged" : masked;
    }));
    assert.deepEqual([withName, without], ['["MASKED_1_IN_1"]', "unchanged"]);
  }
});
