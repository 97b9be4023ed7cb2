import assert from "node:assert/strict";

export const RECORDINGS = Deno.env.get("RECORDINGS");

export const read = (path) => Deno.readTextFileSync(`${RECORDINGS}/${path}`);

/** Reads a trace through the API, in the shape of nooa/expected.json. */
export async function observe(server, traceId) {
  const { trace, spans } = await server.json(`/api/v1/traces/${traceId}`);
  const counts = {};
  for (const { spanId } of spans.filter(({ type }) => type === "model")) {
    const { messages } = await server.json(`/api/v1/traces/${traceId}/spans/${spanId}`);
    assert.equal(messages.output.length, 1);
    assert.doesNotMatch(JSON.stringify(messages), /missing block/);
    counts[spanId] = messages.input.length;
  }
  return {
    span_count: trace.spanCount,
    root_span_name: trace.name,
    session_id: trace.thread,
    experiment: trace.experiment,
    input_tokens: trace.inputTokens,
    output_tokens: trace.outputTokens,
    has_error: trace.errorCount > 0,
    llm_input_message_counts: counts,
  };
}
