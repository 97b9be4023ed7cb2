import { AIMessage } from "@langchain/core/messages";
import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import * as fc from "fast-check";
import { DEFAULT_CAPTURE } from "./capture.ts";
import { encodeJson, encodeText } from "./encode.ts";
import { Tuple } from "./plain.ts";

const encode = (value, options = {}) =>
  encodeJson(value, "key", { ...DEFAULT_CAPTURE, ...options });
const decoded = (value, options = {}) => JSON.parse(encode(value, options).text);
const bytes = (text) => new TextEncoder().encode(text).length;

Deno.test("values that JSON cannot hold are still recorded", () => {
  const shared = { a: 1 };
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  const value = {
    big: 2n ** 70n,
    map: new Map([["a", 1]]),
    pairs: new Map([[1, "one"]]),
    set: new Set([1, 2]),
    dates: [new Date(0), new Date(NaN)],
    error: Object.assign(new RangeError("far", { cause: "why" }), { code: 7 }),
    binary: [new Uint8Array(3), new ArrayBuffer(2), new Blob(["a"])],
    streams: [new ReadableStream(), new PassThrough(), (function* () {})()],
    http: [new Request("http://a.test"), new Response("", { status: 404 })],
    others: [
      NaN,
      undefined,
      Symbol("s"),
      () => {},
      /a/g,
      Promise.resolve(),
      new URL("http://a.test"),
    ],
    twice: [shared, shared],
    get broken() {
      throw new Error("no");
    },
  };
  value.self = value;
  assert.deepEqual(decoded(value), {
    big: "1180591620717411303424",
    map: { a: 1 },
    pairs: [[1, "one"]],
    set: [1, 2],
    dates: ["1970-01-01T00:00:00.000Z", null],
    error: { name: "RangeError", message: "far", cause: "why", code: 7 },
    binary: ["[Uint8Array: 3 bytes]", "[ArrayBuffer: 2 bytes]", "[Blob: 1 bytes]"],
    streams: ["[Stream]", "[Stream]", "[Generator]"],
    http: [{ method: "GET", url: "http://a.test/" }, { status: 404, url: "" }],
    others: [null, null, "Symbol(s)", "[Function]", "/a/g", "[Promise]", "http://a.test/"],
    twice: [shared, shared],
    broken: "[Unreadable: Error: no]",
    self: "[Circular]",
  });
  assert.match(decoded([proxy])[0], /^\[Unreadable/);
  assert.equal(encode(JSON.parse('{"__proto__":{"a":1}}')).text, '{"__proto__":{"a":1}}');
});

Deno.test("any value stays valid JSON within the limit, and whole if it fits", () => {
  const text = fc.string({
    unit: fc.constantFrom("a", "é", "会", "😀", '"', "\n"),
    size: "medium",
  });
  const { large } = fc.letrec((tie) => ({
    large: fc.oneof(
      { maxDepth: 3, depthSize: "large" },
      fc.oneof(text, fc.integer()),
      fc.array(tie("large"), { maxLength: 8 }),
      fc.dictionary(fc.oneof(fc.string(), text), tie("large"), { maxKeys: 8 }),
    ),
  }));
  fc.assert(
    fc.property(large, fc.integer({ min: 256, max: 2000 }), (value, maxValueBytes) => {
      const { text, partial } = encode(value, { maxValueBytes, maskSecrets: false });
      JSON.parse(text);
      assert.ok(bytes(text) <= maxValueBytes, `${bytes(text)} bytes`);
      assert.equal(partial, bytes(JSON.stringify(value)) > maxValueBytes);
      if (!partial) assert.equal(text, JSON.stringify(value));
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("the longest list loses its oldest items before any string is cut", () => {
  const numbers = Array.from({ length: 10_000 }, (_, i) => i);
  const note = "n".repeat(10_000);
  const value = decoded({ update: { long: numbers }, short: [1, 2, 3], note });
  assert.deepEqual([value.short, value.note], [[1, 2, 3], note]);
  assert.ok(value.update.long.length > 1000);
  assert.deepEqual(value.update.long, numbers.slice(-value.update.long.length));
});

Deno.test("a last item that is too long is cut, and keeps its small fields", () => {
  const [message, ...rest] = decoded(["old", { content: "😀".repeat(1e6), id: "m1", type: "ai" }]);
  assert.deepEqual([message.id, message.type, rest], ["m1", "ai", []]);
  assert.match(message.content, /^(?:😀){4000,}…$/);
  assert.equal(decoded(new Tuple(["first", "x".repeat(1e5), "last"]))[0], "first");
  assert.equal(decoded(`data:image/png;base64,${"A".repeat(1e5)}`), "data:image/png;base64,…");
});

Deno.test("deep, wide and heavily shared values are cut short", () => {
  let deep = {};
  let shared = {};
  for (let i = 0; i < 100_000; i++) deep = { deep };
  for (let i = 0; i < 60; i++) shared = { left: shared, right: shared };
  const wide = Object.fromEntries(Array.from({ length: 100_000 }, (_, i) => [`k${i}`, i]));
  for (const value of [deep, shared, wide, new Array(1e9)]) {
    const { text, partial } = encode(value);
    JSON.parse(text);
    assert.ok(partial && bytes(text) <= 16_384);
  }
});

Deno.test("secrets are masked by key and by shape, also across a cut", () => {
  const token = `sk-${"a1".repeat(20)}`;
  assert.deepEqual(
    decoded({ headers: new Headers({ authorization: "x" }), [token]: token, input_tokens: 3 }),
    { headers: { authorization: "[REDACTED]" }, "[REDACTED]": "[REDACTED]", input_tokens: 3 },
  );
  const across = `${"x".repeat(16_365)} ${token} ${"y".repeat(9000)}`;
  assert.doesNotMatch(encode(across).text + encodeText(across, "", DEFAULT_CAPTURE).text, /sk-/);
  assert.deepEqual(decoded({ password: token }, { maskSecrets: false }), { password: token });
});

Deno.test("a message that changes is recorded as it is now", () => {
  const message = new AIMessage("before");
  const encodeNow = () => JSON.parse(encodeJson(message, "", DEFAULT_CAPTURE).text);
  encodeNow();
  message.content = "after";
  assert.equal(encodeNow().content, "after");
  message.id = "m1";
  assert.equal(encodeNow().id, "m1");
  assert.equal(decoded(message, { redactors: [(text) => text.toUpperCase()] }).content, "AFTER");
});

Deno.test("a secret is masked beside its name, and in JSON text that is too long to keep", () => {
  const value = {
    headers: [["authorization", "Basic YWRh"], { name: "X-Api-Key", value: "k1" }],
    required: ["password", "email"],
  };
  assert.deepEqual(decoded(value), {
    headers: [["authorization", "[REDACTED]"], { name: "X-Api-Key", value: "[REDACTED]" }],
    required: ["password", "email"],
  });
  const long = JSON.stringify({ credentials: { user: "hunter2" }, rows: "x".repeat(50_000) });
  assert.match(decoded(long), /^\{"credentials":\{"user":"\[REDACTED\]"\},"rows":"x+…$/);
});
