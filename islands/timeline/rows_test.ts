import assert from "node:assert/strict";
import * as fc from "fast-check";
import { packRows, unpackRows } from "./packed_rows.ts";
import { linkRows, matchRows, type Row, unfoldTo, visibleRows } from "./rows.ts";

/** Any forest in tree order: a row is at most one level below the row before it. */
const forests = fc.array(
  fc.record({
    climb: fc.nat(3),
    name: fc.constantFrom("plan", "act", "__proto__"),
    type: fc.constantFrom("model", "tool"),
    status: fc.constantFrom(undefined, "failed"),
    note: fc.constantFrom(undefined, "a note"),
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

Deno.test("rows reach the browser unchanged", () => {
  fc.assert(
    fc.property(forests, (rows) => {
      assert.deepEqual(unpackRows(JSON.parse(JSON.stringify(packRows(rows)))), rows);
    }),
    { seed: 1 },
  );
});

Deno.test("a row shows when it leads to a match and nothing above it is folded", () => {
  fc.assert(
    fc.property(forests, fc.array(fc.nat(40)), (rows, folds) => {
      const folded = new Set(folds.map((at) => `id${at}`));
      const matches = matchRows(rows, { text: "PLAN", kind: "tool" })!;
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
