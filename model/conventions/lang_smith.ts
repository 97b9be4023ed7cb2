import type { Span } from "../span/span.ts";
import { parsePython } from "../text/python.ts";
import { type Convention, type Halt, sentBy, type SpanKind, type Usage } from "./convention.ts";
import { COMPLETION } from "./gen_ai_legacy.ts";
import { responseUsage } from "./payloads.ts";
import { readUsage, withDetails } from "./usage.ts";
import { jsonAt, textAt, under } from "./values.ts";

export const RUN_TYPE = "langsmith.span.kind";
const SCOPE = "langsmith";
const METADATA = "langsmith.metadata.";

const KINDS = new Map<unknown, SpanKind>([
  ["llm", "model"],
  ["embedding", "model"],
  ["tool", "tool"],
  ["chain", "chain"],
  ["retriever", "other"],
  ["prompt", "other"],
  ["parser", "other"],
]);

const HALTS = new Map<unknown, Halt>([["interrupted", "paused"], ["cancelled", "stopped"]]);

const runType = ({ attributes }: Span): string | undefined =>
  textAt(attributes, RUN_TYPE)?.toLowerCase();

/** LangSmith's export to OpenTelemetry, and the attributes that it documents for others' spans. */
export const langSmith: Convention = {
  recognises: sentBy(/^langsmith/, RUN_TYPE),
  keys: {
    model: [`${METADATA}ls_model_name`],
    tags: ["langsmith.span.tags"],
    rawUsage: ["gen_ai.usage.input_token_details", `${METADATA}usage_metadata`, COMPLETION],
  },
  // Its `gen_ai.system` is a guess from the model's name.
  readers: { provider: ({ attributes }) => attributes.get(`${METADATA}ls_provider`) },
  metadata(span) {
    // A model call's metadata is mixed with its settings, and its parent has the same metadata
    // without them.
    const isInnerCall = runType(span) === "llm" && span.parentSpanId !== null;
    return isInnerCall ? undefined : under(span.attributes, METADATA);
  },
  ownNames: /^(LANGSMITH_|LANGCHAIN_|(revision_id|usage_metadata|_type|model_kwargs)$)/,
  kind: (span) => KINDS.get(runType(span)),
  recoverUsage: (span) => runType(span) === "llm" ? rawUsage(span) : undefined,
  amendUsage: (usage, span) => withDetails(usage, statedDetails(span) ?? rawUsage(span)),
  // A run that is exported while it is under way gets the status OK, and that cannot be changed.
  failure: ({ scope, events }) =>
    scope.name === SCOPE && events.some(({ name, isLog }) => name === "exception" && !isLog)
      ? ""
      : undefined,
  halt: ({ attributes }) => HALTS.get(attributes.get(`${METADATA}ls_run_status`)),
  isSearch: (span) => runType(span) === "retriever",
};

function statedDetails({ attributes }: Span): Usage | undefined {
  const details = ["input_token_details", "output_token_details"].map((name) => [
    name,
    parsePython(textAt(attributes, `gen_ai.usage.${name}`) ?? ""),
  ]);
  return readUsage(Object.fromEntries(details));
}

function rawUsage({ attributes }: Span): Usage | undefined {
  return readUsage(jsonAt(attributes, `${METADATA}usage_metadata`)) ??
    responseUsage(jsonAt(attributes, COMPLETION));
}
