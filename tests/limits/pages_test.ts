import assert from "node:assert/strict";
import { h } from "preact";
import { render } from "preact-render-to-string";
import { Markdown } from "../../components/values/markdown.tsx";
import { diffJson } from "../../model/diff/diff.ts";
import { jsonSpan, spanId, toProtobuf, traceId } from "../support/spans.ts";
import { eventually } from "../support/wait.ts";
import { localServer, numbered } from "./support.ts";

const answering = (trace, content) =>
  jsonSpan(trace, 1, {
    values: {
      "gen_ai.operation.name": "chat",
      "gen_ai.output.messages": [{ role: "assistant", parts: [{ type: "text", content }] }],
    },
  });

Deno.test("a trace's header has 20,000 characters of its answer", async () => {
  await using server = await localServer();
  for (const [size, isWhole] of [[20_000, true], [20_001, false]]) {
    const answer = "END".padStart(size, "word ");
    await server.send(toProtobuf([answering(size, answer)]));
    const { text } = await server.ask(`/traces/${traceId(size)}/timeline`);
    assert.equal(text.includes(`${answer.slice(0, 19_999)}…`), !isWhole);
    const page = await server.ask(`/traces/${traceId(size)}/spans/${spanId(1)}`);
    assert.ok(page.text.includes(answer));
  }
});

Deno.test("Markdown is drawn up to 60,000 characters and under 1,500 marks a paragraph", async () => {
  const isDrawn = (text) => render(h(Markdown, { text })).includes("<em>a</em>");
  // The component loads its Markdown parser lazily.
  await eventually(() => assert.ok(isDrawn("*a*")));
  const marks = (count) => `*a* ${"* b ".repeat(count - 2)}`;
  assert.deepEqual([60_000, 60_001].map((size) => isDrawn("*a* ".padEnd(size, "b"))), [
    true,
    false,
  ]);
  assert.deepEqual([1499, 1500].map((count) => isDrawn(marks(count))), [true, false]);
});

Deno.test("a change is placed 32 levels deep, and a deeper value is compared whole", () => {
  const nested = (levels, leaf) => levels ? { a: nested(levels - 1, leaf) } : leaf;
  const changeAt = (levels) => diffJson(nested(levels, 1), nested(levels, 2)).changes[0];
  assert.deepEqual([changeAt(32).path.length, changeAt(32).after], [32, 2]);
  assert.deepEqual([changeAt(33).path.length, changeAt(33).after], [32, { a: 2 }]);
});

Deno.test("lists are aligned through 1,000 edits, and past that compared by position", () => {
  const before = numbered(2000, (at) => at);
  const kindsAfter = (edits) => {
    const after = before.flatMap((item) => item <= edits ? [-item, item] : item);
    return [...new Set(diffJson(before, after).changes.map(({ kind }) => kind))].sort();
  };
  assert.deepEqual([kindsAfter(1000), kindsAfter(1001)], [["added"], ["added", "changed"]]);
});
