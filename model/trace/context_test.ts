import assert from "node:assert/strict";
import { agent, chat, span, summaryOf } from "../../tests/support/model_spans.ts";

function contextOf(...spans) {
  const { user, tags, metadata, thread } = summaryOf(...spans);
  return { user, tags, metadata, thread };
}

Deno.test("a trace has the outermost user and metadata, and the tags of all its spans", () => {
  const outer = { "user.id": "ana", "tag.tags": ["beta"], metadata: { plan: "pro", seats: 3 } };
  const inner = { "user.id": "bot", "tag.tags": '["web"]', metadata: { plan: "x", at: { a: 1 } } };
  assert.deepEqual(
    contextOf(
      span("request"),
      span("call", chat(1, 1, inner), { parent: "agent" }),
      span("agent", agent(outer), { parent: "request" }),
    ),
    {
      user: "ana",
      tags: ["beta", "web"],
      metadata: { plan: "pro", seats: 3, at: '{"a":1}' },
      thread: null,
    },
  );
});

Deno.test("metadata names the user, the thread and the tags, and an SDK's own is left out", () => {
  const values = { userId: 7, chat_id: "th-1", tags: ["beta", "seq:step:1"], langgraph_step: 1 };
  const under = (prefix) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [prefix + key, value]));
  for (
    const attributes of [
      { metadata: values },
      under("ai.telemetry.metadata."),
      under("traceloop.association.properties."),
    ]
  ) {
    assert.deepEqual(contextOf(span("run", attributes, { scope: "ai" })), {
      user: "7",
      tags: ["beta"],
      metadata: { userId: 7, chat_id: "th-1" },
      thread: "th-1",
    });
  }
});

Deno.test("a summary keeps a bounded part of large metadata, whatever its keys are called", () => {
  const keys = ["__proto__", "constructor", ...Array.from({ length: 500 }, (_, at) => `k${at}`)];
  const large = Object.fromEntries(keys.map((key) => [key, "x".repeat(5000)]));
  const { metadata, tags } = contextOf(span("run", { metadata: large, "tag.tags": keys }));
  assert.deepEqual([Object.keys(metadata).length, tags.length], [32, 32]);
  assert.equal(metadata.constructor.length, 200);
});
