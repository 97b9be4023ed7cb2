import assert from "node:assert/strict";
import { asks, chat, span, summaryOf } from "../../tests/support/model_spans.ts";
import { spanMessages } from "../reading/mod.ts";

Deno.test("a Responses input list is unpacked only when OpenLLMetry packed it", () => {
  const list = JSON.stringify([{ role: "user", content: "Where is it?" }]);
  const scope = "@traceloop/instrumentation-openai";
  assert.equal(summaryOf(span("a", chat(1, 1, asks(list)), { scope })).input, "Where is it?");
  assert.equal(summaryOf(span("a", chat(1, 1, asks(list)))).input, list);
});

Deno.test("flattened content may be a JSON list of parts or the text null", () => {
  const { input } = spanMessages(span("a", {
    "gen_ai.prompt.0.role": "user",
    "gen_ai.prompt.0.content": [{ type: "text", text: "Look" }],
    "gen_ai.prompt.1.role": "assistant",
    "gen_ai.prompt.1.content": "null",
    "gen_ai.prompt.2.role": "user",
    "gen_ai.prompt.2.content": "[1, 2]",
  }));
  assert.deepEqual(input.map((message) => message.parts), [
    [{ type: "text", text: "Look" }],
    [],
    [{ type: "text", text: "[1, 2]" }],
  ]);
});

Deno.test("a workflow's arguments stand in only when no model call has a question", () => {
  const input = { args: [{ userId: 7 }], kwargs: {} };
  const workflow = span("w", {
    "traceloop.span.kind": "workflow",
    "traceloop.entity.input": input,
  });
  assert.equal(summaryOf(workflow).input, '{"userId": 7}');
  assert.equal(summaryOf(workflow, span("c", asks("Hi"), { parent: "w" })).input, "Hi");
});
