import assert from "node:assert/strict";
import { span } from "../../tests/support/model_spans.ts";
import type { Span } from "./span.ts";
import { spanTree } from "./tree.ts";

const at = (id: string, start: number, parent?: string) => span(id, {}, { parent, at: [start, 9] });
const outline = (...spans: Span[]) =>
  spanTree(spans).map((row) => `${row.depth}${row.span.spanId}`);

Deno.test("children follow their parent in start order, and orphans are at the top", () => {
  assert.deepEqual(
    outline(at("c", 2, "a"), at("o", 1, "gone"), at("d", 3, "b"), at("b", 1, "a"), at("a", 0)),
    ["0a", "1b", "2d", "1c", "0o"],
  );
});

Deno.test("a span that is its own ancestor shows once", () => {
  assert.deepEqual(
    outline(at("x", 0, "b"), at("a", 1, "b"), at("b", 2, "a"), at("self", 3, "self")),
    ["0a", "1b", "2x", "0self"],
  );
});

Deno.test("a finished span replaces its announcement", () => {
  const [done, open] = [span("a", {}, { at: [0, 0] }), span("a", {}, { open: true })];
  for (const spans of [[done, open], [open, done]]) {
    assert.deepEqual(spanTree(spans).map((row) => row.span), [done]);
  }
});

Deno.test("a chain of 100,000 spans does not overflow the stack", () => {
  const rows = spanTree(Array.from({ length: 100_000 }, (_, i) => (
    { spanId: `${i}`, parentSpanId: `${i - 1}`, start: 0n, end: 0n }
  )));
  assert.deepEqual([rows.at(-1)!.depth, rows[0].descendants], [99_999, 99_999]);
});
