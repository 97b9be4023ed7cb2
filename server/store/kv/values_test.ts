import assert from "node:assert/strict";
import { decodeEntry, encodeValue } from "./values.ts";

Deno.test("a value reads back as it was written, with its keys in their order", () => {
  const value = {
    zebra: [Infinity, -0.5, 2 ** 53 - 1, 1.79e15 + 0.5, 2n ** 63n, null, undefined, true],
    bytes: Uint8Array.of(0, 255),
    texts: ["", "\ufeffmark", "é😀", "日本語", "half \ud83d"],
    own: JSON.parse('{"__proto__": {"a": 1}, "日本": 2, "constructor": 3}'),
  };
  const key = ["note"];
  const read = decodeEntry({ key, value: encodeValue(key, value), versionstamp: "1" }).value;
  assert.deepEqual(read, value);
  assert.deepEqual(Object.keys(read), Object.keys(value));
});
