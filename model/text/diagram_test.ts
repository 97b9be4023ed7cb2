import assert from "node:assert/strict";
import { DiagramWriter, END, readEdges, START } from "./diagram.ts";

Deno.test("any name gets an id of its own and a label with no markup", () => {
  const names = ["end", "a b", "a_b", "注文", "配送", "", '"] --> x\nclick x', "<b>`$$`%%{}"];
  const writer = new DiagramWriter();
  const ids = names.map((name) => writer.node(name, "box"));
  assert.equal(new Set(ids).size, names.length);
  [START, ...ids].forEach((from, i) => writer.edge(from, ids[i] ?? END));
  const lines = writer.toString().split("\n");
  for (const line of lines.slice(2, 2 + names.length)) {
    assert.match(line, /^ {2}n\w+\["([\p{L} -]|#\d+;)+"\]$/u);
  }
  assert.deepEqual(readEdges(writer.toString()).map(({ to }) => to), [...ids, END]);
});

Deno.test("a name cannot turn its line into a direction statement", () => {
  const writer = new DiagramWriter();
  writer.node("direction TB", "box");
  assert.doesNotMatch(writer.toString(), /direction\s+TB/);
});
