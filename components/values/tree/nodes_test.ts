import assert from "node:assert/strict";
import * as fc from "fast-check";
import { splitText } from "../plain_text.tsx";
import { cutSizeOf, keyOf, pathOf } from "./shortening.ts";
import { createTree, walk } from "./nodes.ts";
import { findMatches, reveal, searchPattern } from "./search.tsx";

Deno.test("the pieces of a text add up to it, and split no character", () => {
  const chunk = fc.tuple(fc.constantFrom("a", "😀", "word ", "\n"), fc.nat(3000));
  fc.assert(fc.property(fc.array(chunk, { maxLength: 5 }), (chunks) => {
    const text = chunks.map(([unit, count]) => unit.repeat(count)).join("");
    const pieces = splitText(text).map((range) => text.slice(...range));
    assert.equal(pieces.join(""), text);
    assert.ok(pieces.every((piece) => piece.isWellFormed() && piece.length <= 2001));
  }));
});

Deno.test("a very long list opens as ranges, which are no part of an item's path", () => {
  const root = createTree({ ids: Array.from({ length: 25_000 }, (_, index) => `id-${index}`) });
  const shown = () => walk(root, ({ open }) => open);
  assert.deepEqual(shown().flatMap(({ range }) => range ?? []), [0, 1e4, 1e4, 2e4, 2e4, 25_000]);
  const row = reveal(findMatches(root, searchPattern("id-24999")!)[0]);
  assert.equal(pathOf(row), "ids[24999]");
  assert.equal(shown().at(-1), row);
});

Deno.test("a match that two pieces of a text share is found", () => {
  const root = createTree(`${"x".repeat(3997)}needle`);
  const matches = findMatches(root, searchPattern("NEEDLE")!);
  assert.deepEqual(matches.map((match) => reveal(match).range), [[2000, 4000]]);
});

Deno.test("a shortened value gives no index, path or size that the whole one did not have", () => {
  const describe = (value: unknown) =>
    walk(createTree(value), () => true).map((row) =>
      keyOf(row, true) === null
        ? "mark"
        : typeof row.value === "object"
        ? `${pathOf(row, true)}: ${cutSizeOf(row, true, "item")}`
        : pathOf(row, true)
    );
  assert.deepEqual(
    describe({
      orders: [0, "…[1989 items left out]…", 1990],
      tags: ["a"],
      "…": "…[4 keys left out]…",
    }),
    [
      "orders: 1,991 items",
      "orders[0]",
      "mark",
      "orders[1990]",
      "tags: 1 item",
      "tags[0]",
      "mark",
    ],
  );
  assert.deepEqual(describe({ orders: [["x"], 1999] }), [
    "orders: at least 2 items",
    "orders[-2]: 1 item",
    "orders[-2][0]",
    "orders[-1]",
  ]);
  const [, , quoted] = walk(createTree([0, "…[5 items left out]…", 2]), () => true);
  assert.equal(pathOf(quoted, false), "[2]");
});
