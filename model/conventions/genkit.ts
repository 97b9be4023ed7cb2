import type { Span } from "../span/span.ts";
import { type Convention, sentBy, type SpanKind } from "./convention.ts";
import { responseUsage } from "./payloads.ts";
import { jsonAt, under } from "./values.ts";

const TYPE = "genkit:type";
const SUBTYPE = "genkit:metadata:subtype";
const NAME = "genkit:name";
const OUTPUT = "genkit:output";

const KINDS = new Map<unknown, SpanKind>([
  ["flow", "agent"],
  ["agent", "agent"],
  ["model", "model"],
  ["embedder", "model"],
  ["tool", "tool"],
  ["tool.v2", "tool"],
]);

/** Genkit, in which a span is an action: a flow, a model, a tool, a retriever and so on. */
export const genkit: Convention = {
  recognises: sentBy(/^genkit/, TYPE),
  keys: {
    conversation: ["genkit:sessionId"],
    agentName: [NAME],
    toolName: [NAME],
    input: ["genkit:input"],
    output: [OUTPUT],
  },
  readers: { model: (span) => kind(span) === "model" ? span.attributes.get(NAME) : undefined },
  metadata: ({ attributes }) => under(attributes, "genkit:metadata:"),
  ownNames: /^(subtype|context|interrupt|resumed|flow:.*)$/,
  kind,
  recoverUsage: (span) =>
    kind(span) === "model" ? responseUsage(jsonAt(span.attributes, OUTPUT)) : undefined,
  failure: ({ attributes }) => attributes.get("genkit:state") === "error" ? "" : undefined,
  isSearch: ({ attributes }) => attributes.get(SUBTYPE) === "retriever",
};

function kind({ attributes, parentSpanId }: Span): SpanKind | undefined {
  if (!attributes.has(TYPE)) return undefined;
  const kind = KINDS.get(attributes.get(SUBTYPE) ?? attributes.get(TYPE));
  if (kind || attributes.get(NAME) !== "generate") return kind ?? "other";
  // Each turn of the loop over tools is a `generate` inside the one before.
  return parentSpanId === null ? "agent" : "chain";
}
