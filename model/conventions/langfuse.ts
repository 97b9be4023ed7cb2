import type { Span } from "../span/span.ts";
import { isRecord } from "../text/json.ts";
import { type Convention, type Entries, sentBy, type SpanKind } from "./convention.ts";
import { readUsage } from "./usage.ts";
import { entriesAt, jsonAt, textAt, toAmount, under } from "./values.ts";

const TYPE = "langfuse.observation.type";
const LEVEL = "langfuse.observation.level";
const MODEL = "langfuse.observation.model.name";
const INPUT = "langfuse.observation.input";
const USAGE = "langfuse.observation.usage_details";
const SESSION = "langfuse.session.id";
const USER = "langfuse.user.id";
const TAGS = "langfuse.trace.tags";

const KINDS = new Map<unknown, SpanKind>([
  ["generation", "model"],
  ["embedding", "model"],
  ["tool", "tool"],
  ["agent", "agent"],
  ["chain", "chain"],
  ["span", "chain"],
]);

const typeOf = ({ attributes }: Span): string | undefined =>
  textAt(attributes, TYPE)?.toLowerCase();

/** Langfuse's SDKs, and the attributes that it documents for others' spans. */
export const langfuse: Convention = {
  recognises: sentBy(/^langfuse/, TYPE, LEVEL, MODEL, INPUT, SESSION, USER, TAGS),
  keys: {
    model: [MODEL],
    rawUsage: [USAGE],
    conversation: [SESSION],
    user: [USER],
    tags: [TAGS, "langfuse.tags"],
    input: [INPUT, "langfuse.trace.input"],
    output: ["langfuse.observation.output", "langfuse.trace.output"],
    settings: ["langfuse.observation.model.parameters"],
  },
  readers: { cost },
  // A model call's own metadata is mostly its settings.
  metadata: (span) =>
    (typeOf(span) === "generation" ? [] : valuesOf(span, "langfuse.observation.metadata"))
      .concat(valuesOf(span, "langfuse.trace.metadata")),
  ownNames: /^langfuse_/,
  kind: (span) => KINDS.get(typeOf(span) ?? (span.attributes.has(MODEL) && "generation")),
  recoverUsage: ({ attributes }) => readUsage(jsonAt(attributes, USAGE)),
  failure: ({ attributes }) =>
    attributes.get(LEVEL) === "ERROR"
      ? textAt(attributes, "langfuse.observation.status_message") ?? ""
      : undefined,
  isSearch: (span) => typeOf(span) === "retriever",
};

/** The details have a total, or only the amounts that add up to one. */
function cost({ attributes }: Span): unknown {
  const details = jsonAt(attributes, "langfuse.observation.cost_details");
  if (!isRecord(details)) return undefined;
  const amounts = Object.values(details).flatMap((value) => toAmount(value) ?? []);
  return details.total ?? (amounts.length > 0 ? amounts.reduce((a, b) => a + b) : undefined);
}

/** Metadata is one attribute of JSON, or an attribute of JSON for each key. */
function valuesOf({ attributes }: Span, key: string): Entries {
  const each = under(attributes, `${key}.`, (name) => jsonAt(attributes, name));
  return entriesAt(attributes, key).concat(each);
}
