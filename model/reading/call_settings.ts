import type { Field } from "../conventions/convention.ts";
import { FIRST_CHUNK_SECONDS, REQUEST_MODEL, REQUEST_PREFIX } from "../conventions/gen_ai.ts";
import { indexed, jsonAt, toAmount } from "../conventions/values.ts";
import type { Span } from "../span/span.ts";
import { asArray, asRecord, type JsonRecord, parseIfJson, textOf } from "../text/json.ts";
import { fieldText } from "./fields.ts";

/** What a model or a retriever was asked with, beside its input. */
export interface CallSettings {
  /** In the provider's own names where the span has those, else in the GenAI conventions'. */
  settings: JsonRecord;
  /** The definitions of the tools that a model was offered. */
  tools: unknown[];
  /** How long a stream's first chunk took. */
  firstChunkMs: number | null;
}

/**
 * The settings of a call, or `null` for a span that states none.
 *
 * @example
 * callSettings(span)?.settings; // { temperature: 0.2, max_tokens: 500 }
 */
export function callSettings(span: Span): CallSettings | null {
  const { attributes } = span;
  const jsonOf = (field: Field): unknown => parseIfJson(fieldText(span, field) ?? "");
  const { model: _, tools: offered, ...own } = asRecord(
    jsonOf("settings"),
  );
  const named = [...attributes.keys()]
    .filter((key) => key.startsWith(REQUEST_PREFIX) && key !== REQUEST_MODEL)
    .map((key) => [key.slice(REQUEST_PREFIX.length), attributes.get(key)]);
  const filter = jsonAt(attributes, "nodestep.retrieval.filter");
  const settings = Object.keys(own).length > 0
    ? own
    : Object.fromEntries(filter === undefined ? named : [...named, ["filter", filter]]);
  const flattened = indexed(attributes, "llm.tools.")
    .map((tool) => parseIfJson(textOf(tool["tool.json_schema"] ?? "")));
  const tools = [asArray(jsonOf("tools")), flattened, asArray(offered)]
    .find((list) => list.length > 0) ?? [];
  const seconds = toAmount(attributes.get(FIRST_CHUNK_SECONDS));
  if (Object.keys(settings).length + tools.length === 0 && seconds === null) return null;
  return { settings, tools, firstChunkMs: seconds === null ? null : seconds * 1000 };
}
