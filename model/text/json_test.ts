import assert from "node:assert/strict";
import { parseJson, stringifyJson } from "./json.ts";

Deno.test("large integers survive parsing and writing", () => {
  const text = '{"a":[-9007199254740993,9007199254740991,1e+21,0.12345678901234568],"__proto__":1}';
  const value = parseJson(text) as { a: unknown[] };
  assert.deepEqual(value.a.map((item) => typeof item), ["bigint", "number", "number", "number"]);
  assert.equal(stringifyJson(value), text);
  assert.equal(parseJson("9007199254740993"), 9007199254740993n);
});

Deno.test("text that is not JSON gives undefined", () => {
  assert.deepEqual(["", "{", "Hi", "null"].map(parseJson), [undefined, undefined, undefined, null]);
});
