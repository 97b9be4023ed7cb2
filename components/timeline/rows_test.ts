import assert from "node:assert/strict";
import * as fc from "fast-check";
import { packRows, type Row, unpackRows } from "../../model/views/packed_rows.ts";
import { linkRows, matchRows, NO_FILTER, unfoldTo, visibleRows } from "./rows.ts";

/** Any forest in tree order: a row is at most one level below the row before it. */
const forests = fc.array(
  fc.record({
    climb: fc.nat(3),
    name: fc.constantFrom("plan", "act", "__proto__"),
    type: fc.constantFrom("model", "tool"),
    status: fc.constantFrom(undefined, "failed"),
    note: fc.constantFrom(undefined, "a note"),
    subject: fc.constantFrom(undefined, "gpt-5"),
    repeats: fc.constantFrom(undefined, true),
    spend: fc.constantFrom(
      undefined,
      { inputTokens: 5, outputTokens: 0, cost: 0.25 },
      { inputTokens: null, outputTokens: null, cost: null },
    ),
  }),
  { minLength: 1, maxLength: 40 },
).map((items) => {
  let depth = -1;
  return items.map(({ climb, ...rest }, at) => {
    depth = Math.max(depth + 1 - climb, 0);
    return { id: `id${at}`, depth, start: at, duration: 1, ...rest } as Row;
  });
});

function ancestorsOf(rows: Row[], index: number) {
  return Array.from(
    { length: rows[index].depth },
    (_, depth) => rows.findLastIndex((row, at) => at < index && row.depth === depth),
  );
}

Deno.test("rows reach the browser unchanged, whichever it had before", () => {
  const send = (rows: Row[], before?: Row[]) =>
    unpackRows(JSON.parse(JSON.stringify(packRows(rows, before))), before);
  fc.assert(
    fc.property(forests, forests, fc.array(fc.boolean()), (before, others, keeps) => {
      const rows = others.map((row, at) => keeps[at] && before[at] || row);
      assert.deepEqual(send(rows), rows);
      assert.deepEqual(send(rows, before), rows);
      assert.deepEqual(send(rows.toReversed(), before), rows.toReversed());
    }),
    { seed: 1 },
  );
});

Deno.test("a duration filter takes a least amount, a comparison or a range", () => {
  const rows = [-1, 0, 5e6, 2e9, 9e9].map((duration) => ({ duration }) as Row);
  const found = (duration: string) => [...matchRows(rows, { ...NO_FILTER, duration }) ?? ["all"]];
  assert.deepEqual(["2s", "> 2 s", "<1s", "5ms..2s", "2", ""].map(found), [
    [3, 4],
    [4],
    [1, 2],
    [2, 3],
    ["all"],
    ["all"],
  ]);
});

Deno.test("a row shows when it leads to a match and nothing above it is folded", () => {
  fc.assert(
    fc.property(forests, fc.array(fc.nat(40)), (rows, folds) => {
      const folded = new Set(folds.map((at) => `id${at}`));
      const matches = matchRows(rows, { ...NO_FILTER, text: "PLAN", kind: "tool" })!;
      const wanted = rows.flatMap(({ name, type }, at) =>
        name === "plan" && type === "tool" ? [at, ...ancestorsOf(rows, at)] : []
      );
      const expected = [...rows.keys()].filter((at) =>
        wanted.includes(at) && !ancestorsOf(rows, at).some((above) => folded.has(rows[above].id))
      );
      const tree = linkRows(rows);
      assert.deepEqual(visibleRows(tree, matches, folded), expected);
      const last = rows.length - 1;
      assert.ok(visibleRows(tree, null, unfoldTo(tree, last, folded)).includes(last));
    }),
    { seed: 2 },
  );
});
