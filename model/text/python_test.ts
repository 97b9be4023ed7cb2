import assert from "node:assert/strict";
import { parsePython } from "./python.ts";

Deno.test("a Python value reads as its JSON would, whatever follows it", () => {
  const text = String
    .raw`(Stop(value={'it\'s': [1, -2.5, None], "a: b": "é\n\xe9"}, id=<Id: 1>),)Trace`;
  assert.deepEqual(parsePython(text), [
    { value: { "it's": [1, -2.5, null], "a: b": "é\né" }, id: "<Id: 1>" },
  ]);
  assert.deepEqual([parsePython("{}"), parsePython("()"), parsePython("True")], [{}, [], true]);
});

Deno.test("a value that is cut off, or nested without end, is no value", () => {
  for (const text of ["", "{'a': [1", "[".repeat(100_000)]) {
    assert.equal(parsePython(text), undefined);
  }
});
