import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseEnds } from "./json_ends.ts";

const PADDING = '{"role": "user"}, ] \\'.repeat(300);
const item = (id) => ({ role: "user", id, text: PADDING });

Deno.test("the ends of a long list are read, however it is laid out", () => {
  const list = [1, 2, 3, 4, 5].map(item);
  for (const indent of [0, 2]) {
    const ends = parseEnds(JSON.stringify(list, null, indent));
    assert.deepEqual(ends, [list.slice(0, 2), list.slice(-1)]);
  }
});

Deno.test("a list that is short, cut off or of two items has to be parsed whole", () => {
  const text = JSON.stringify([1, 2, 3, 4].map(item));
  const others = [
    JSON.stringify([{ role: 1 }, { role: 2 }, { role: 3 }]),
    text.slice(0, -1),
    text.slice(0, -100),
    JSON.stringify([1, 2].map(item)),
    `{"messages":${text}}`,
  ];
  for (const other of others) assert.equal(parseEnds(other), undefined);
});

Deno.test("whatever is nested in a list, its ends are its own first and last items", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { depthSize: "small" },
      fc.constantFrom(1, "{", '{"role"', ","),
      fc.record({ role: tie("value"), other: tie("value") }, { requiredKeys: [] }),
      fc.array(tie("value"), { maxLength: 3 }),
    ),
  }));
  const items = fc.array(fc.oneof(value, fc.constant({ role: 1 })), { maxLength: 8 });
  let found = 0;
  fc.assert(
    fc.property(items, (rest) => {
      const list = JSON.parse(JSON.stringify([item(1), ...rest]));
      const [head, tail] = parseEnds(JSON.stringify(list)) ?? [];
      if (!head) return;
      found++;
      assert.ok(head.length + tail.length <= list.length);
      assert.deepEqual([head, tail], [list.slice(0, head.length), list.slice(-tail.length)]);
    }),
    { numRuns: 2000 },
  );
  assert.ok(found > 100);
});
