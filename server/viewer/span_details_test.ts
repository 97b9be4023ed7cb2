import assert from "node:assert/strict";
import { decoded, jsonSpan } from "../../tests/support/spans.ts";
import { describeSpan } from "./span_details.ts";

Deno.test("a model call has a prompt if it has input messages, also when it searches", () => {
  const hasPrompt = (more) => {
    const [span] = decoded([
      jsonSpan(1, 1, { values: { "gen_ai.operation.name": "chat", ...more } }),
    ]);
    return describeSpan(span, undefined).details.hasPrompt;
  };
  const asked = { "gen_ai.input.messages": [{ role: "user", content: "Why?" }] };
  const searching = { "gen_ai.retrieval.query.text": "why" };
  assert.deepEqual(
    [asked, { ...asked, ...searching }, {}].map(hasPrompt),
    [true, true, false],
  );
});
