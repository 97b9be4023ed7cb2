import { AIMessage } from "@langchain/core/messages";
import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { DEFAULT_CAPTURE } from "./capture.ts";
import { encodeJson } from "./encode.ts";

const encode = (value, options = {}) =>
  encodeJson(value, "key", { ...DEFAULT_CAPTURE, ...options });
const decoded = (value, options = {}) => JSON.parse(encode(value, options).text);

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

Deno.test("secrets are masked by key and by shape", () => {
  const token = `sk-${"a1".repeat(20)}`;
  assert.deepEqual(
    decoded({ headers: new Headers({ authorization: "x" }), [token]: token, input_tokens: 3 }),
    { headers: { authorization: "[REDACTED]" }, "[REDACTED]": "[REDACTED]", input_tokens: 3 },
  );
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
  const cut = decoded(long, { maxValueBytes: 1000 });
  assert.match(cut, /^\{"credentials":\{"user":"\[REDACTED\]"\},"rows":"x+….*…x+"\}$/);
});

Deno.test("keys that are the same once redacted keep their own values", () => {
  const redactors = [(text) => text.replace(/\S+@\S+/, "[email]")];
  assert.deepEqual(decoded({ "a@x.test": 1, "b@x.test": 2 }, { redactors }), {
    "[email]": 1,
    "[email] (2)": 2,
  });
});
