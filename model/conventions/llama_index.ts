import type { Span } from "../span/span.ts";
import { asRecord } from "../text/json.ts";
import { type Convention, sentBy } from "./convention.ts";
import { INPUT_VALUE, OUTPUT_VALUE, SPAN_KIND } from "./open_inference.ts";
import { jsonAt, textAt } from "./values.ts";

/**
 * These methods of a model make no request themselves. They prepare one, or call another method.
 */
const HELPER = /\.(_prepare_\w+|a?(stream_)?(structured_)?predict|a?stream)$/;
const AGENT = /(Agent|AgentWorkflow)\.run$/;
/**
 * A workflow's result is recorded as the start of its Python `repr`, which is no use as an answer.
 */
const EVENT = /^\w+\(\w+=/;

/** OpenInference gives each method of LlamaIndex a span, and the kind of its class. */
export const llamaIndex: Convention = {
  recognises: sentBy(/^openinference\.instrumentation\.llama_index/),
  keys: {},
  readers: {
    input: (span) => ofTool(span, INPUT_VALUE).kwargs,
    output: (span) => ofTool(span, OUTPUT_VALUE).raw_output,
    answer: ({ attributes }) =>
      EVENT.test(textAt(attributes, OUTPUT_VALUE) ?? "") ? null : undefined,
  },
  kind({ name, attributes }) {
    const kind = attributes.get(SPAN_KIND);
    if (kind === "CHAIN" && AGENT.test(name)) return "agent";
    const hasCalled = attributes.has("llm.token_count.prompt");
    return kind === "LLM" && HELPER.test(name) && !hasCalled ? "other" : undefined;
  },
};

function ofTool({ attributes }: Span, key: string): Record<string, unknown> {
  return attributes.get(SPAN_KIND) === "TOOL" ? asRecord(jsonAt(attributes, key)) : {};
}
