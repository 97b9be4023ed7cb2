import type { Span } from "../span/span.ts";
import { asRecord } from "../text/json.ts";
import { type Convention, type FieldReader, sentBy, type SpanKind } from "./convention.ts";
import { responseUsage } from "./payloads.ts";
import { readUsage } from "./usage.ts";
import { jsonAt, under } from "./values.ts";

const TYPE = "mlflow.spanType";
const INPUTS = "mlflow.spanInputs";
const OUTPUTS = "mlflow.spanOutputs";

const KINDS = new Map<unknown, SpanKind>([
  ["LLM", "model"],
  ["CHAT_MODEL", "model"],
  ["EMBEDDING", "model"],
  ["TOOL", "tool"],
  ["AGENT", "agent"],
  ["CHAIN", "chain"],
  ["WORKFLOW", "chain"],
  ["TASK", "chain"],
  ["UNKNOWN", "chain"],
]);

const firstJsonOf = (...keys: string[]): FieldReader => ({ attributes }) =>
  keys.map((key) => jsonAt(attributes, key)).find(Boolean);
const kind = ({ attributes }: Span): SpanKind | undefined => KINDS.get(jsonAt(attributes, TYPE));

/** MLflow's tracing, in which each attribute is JSON, even a plain text. */
export const mlFlow: Convention = {
  recognises: sentBy(/^mlflow/, TYPE),
  keys: { input: [INPUTS], output: [OUTPUTS], rawUsage: [OUTPUTS], tools: ["mlflow.chat.tools"] },
  readers: {
    model: (span) =>
      jsonAt(span.attributes, "mlflow.llm.model") ??
        (kind(span) === "model" ? asRecord(jsonAt(span.attributes, INPUTS)).model : undefined),
    provider: firstJsonOf("mlflow.llm.provider"),
    cost: ({ attributes }) => asRecord(jsonAt(attributes, "mlflow.llm.cost")).total_cost,
    conversation: firstJsonOf("session.id", "mlflow.trace.session"),
    user: firstJsonOf("user.id", "mlflow.trace.user"),
  },
  metadata: ({ attributes }) => under(attributes, "mlflow.traceTag."),
  kind,
  recoverUsage: (span) =>
    readUsage(jsonAt(span.attributes, "mlflow.chat.tokenUsage")) ??
      (kind(span) === "model" ? responseUsage(jsonAt(span.attributes, OUTPUTS)) : undefined),
  isSearch: ({ attributes }) => jsonAt(attributes, TYPE) === "RETRIEVER",
};
