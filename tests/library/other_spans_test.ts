// Spans that other instrumentations start on this library's provider.
import { withContext, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { ExportProcessor } from "../../tracing/export/processor.ts";
import { createProvider, settingsOf } from "../../tracing/provider.ts";
import { setProviderCapture } from "../../tracing/scope.ts";

/** The spans that `work` makes under a provider with these options. */
async function exported(options, work) {
  const spans = [];
  const settings = settingsOf(options);
  const processor = new ExportProcessor({ defaultSession: false });
  const send = (sent) => Promise.resolve(void spans.push(...sent));
  processor.update({ ...settings, exporters: [{ name: "memory", send }] });
  const provider = createProvider(processor);
  setProviderCapture(provider, settings.capture);
  work(provider.getTracer("app"), provider);
  await provider.shutdown();
  return spans;
}

const labelsOf = ({ attributes: a }) => [a["session.id"], a["user.id"], a["tag.tags"], a.metadata];

Deno.test("other spans get the labels of withContext, redacted once, and keep their own", async () => {
  const labels = { session: "s", user: "ada", tags: ["beta"], metadata: { password: "hunter2" } };
  const redact = (text) => text.replace("ada", "<ada>");
  const spans = await exported({ redact }, (tracer, tracerProvider) => {
    withContext(labels, () => {
      tracer.startSpan("plain").end();
      tracer.startSpan("own", { attributes: { "user.id": "bob" } }).end();
      const hideTags = { tracerProvider, redact: (text) => text.replace("beta", "?") };
      withSpan("work", hideTags, () => tracer.startSpan("inner").end());
    });
    tracer.startSpan("outside").end();
  });
  const metadata = '{"password":"[REDACTED]"}';
  assert.deepEqual(spans.map(labelsOf), [
    ["s", "<ada>", ["beta"], metadata],
    ["s", "bob", ["beta"], metadata],
    ["s", "<ada>", ["?"], metadata],
    ["s", "<ada>", ["?"], metadata],
    [undefined, undefined, undefined, undefined],
  ]);
});

Deno.test("with capture off, other spans lose their content and keep the rest", async () => {
  const content = [
    "gen_ai.retrieval.documents",
    "gen_ai.retrieval.query.text",
    "gen_ai.tool.definitions",
    "gen_ai.tool.description",
    "gen_ai.output.messages",
    "retrieval.documents.0.document.content",
    "llm.tools.0.tool.json_schema",
    "llm.request.functions.0.parameters",
    "llm.invocation_parameters",
    "tool.parameters",
    "ai.schema",
    "ai.documents",
    "mastra.agent_run.input",
    "langfuse.observation.output",
  ];
  const kept = { "gen_ai.output.type": "json", "tool.name": "lookup", "llm.token_count.prompt": 3 };
  const [span] = await exported({ captureContent: false }, (tracer) => {
    const attributes = { ...kept, ...Object.fromEntries(content.map((key) => [key, "private"])) };
    tracer.startSpan("chat", { attributes })
      .addEvent("gen_ai.user.message", { content: "private" })
      .addEvent("retry", { attempt: 2 })
      .end();
  });
  assert.deepEqual(span.attributes, kept);
  assert.deepEqual(span.events.map(({ attributes }) => attributes), [{}, { attempt: 2 }]);
});
