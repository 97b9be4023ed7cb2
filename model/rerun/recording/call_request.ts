// The request of a call that leaves the program. Recorded calls and new ones are read in the same
// way.
import { type Content, contentOf } from "../../compare/content.ts";
import { callName } from "../../reading/call_identity.ts";
import { OPERATION } from "../../conventions/gen_ai.ts";
import { INPUT_VALUE, SPAN_KIND } from "../../conventions/open_inference.ts";
import { FROM_WIRE } from "../../conventions/rerun.ts";
import { indexed, jsonAt } from "../../conventions/values.ts";
import { callSettings } from "../../reading/call_settings.ts";
import { fieldText, spanType } from "../../reading/fields.ts";
import { spanRetrieval } from "../../reading/retrieval.ts";
import type { Span } from "../../span/span.ts";
import { asRecord } from "../../text/json.ts";
import type { ModelRequest } from "../../wire/call.ts";
import { spanRequest } from "../../wire/span_call.ts";

/** A `pause` asks a person, and a `resume` brings the answer. */
export const ALL_KINDS = ["model", "embedding", "tool", "retrieval", "pause", "resume"] as const;
export type CallKind = typeof ALL_KINDS[number];

export interface CallRequest {
  kind: CallKind;
  name: string;
  /** The id that a model gave a tool call. */
  callId?: string;
  /** Set for a model call. */
  request?: ModelRequest;
  /** The input of any other kind of call, or `undefined` if it is not known. */
  given?: unknown;
  /**
   * Whether this project's library recorded it. Two such requests can be compared in every detail.
   */
  isOwn: boolean;
}

/** The instrumentation scope of this project's library. */
const LIBRARY = "nodeartifact";

export function isOwn({ scope, attributes }: Span): boolean {
  return scope.name === LIBRARY && !attributes.has(FROM_WIRE);
}

export function callKind(span: Span): CallKind | undefined {
  const type = spanType(span);
  if (type === "tool") return type;
  if (type !== "model") return type === "other" && spanRetrieval(span) ? "retrieval" : undefined;
  const { attributes } = span;
  const isEmbedding = attributes.get(OPERATION) === "embeddings" ||
    attributes.get(SPAN_KIND) === "EMBEDDING" || /\.doEmbed$|\.embeddings$/.test(span.name);
  return isEmbedding ? "embedding" : type;
}

/** Reads the request of a span whose kind is known. */
export function readCallRequest(span: Span, kind: CallKind): CallRequest {
  const ask = { kind, name: callName(span, spanType(span)), isOwn: isOwn(span) };
  if (kind === "model") {
    const request = spanRequest(span);
    // A call that `withSpan` recorded may have an input that is not a conversation.
    const given = request.messages.length === 0 ? jsonAt(span.attributes, INPUT_VALUE) : undefined;
    return { ...ask, request, given };
  }
  if (kind === "tool") {
    return { ...ask, callId: fieldText(span, "toolCallId"), given: toolArguments(span)?.value };
  }
  if (kind === "embedding") return { ...ask, given: embeddedTexts(span) };
  const { top_k, filter } = ask.isOwn && callSettings(span)?.settings || {};
  const { query } = spanRetrieval(span)!;
  const name = span.name.replace(/^retrieval /, "");
  return {
    ...ask,
    name,
    given: (top_k ?? filter) === undefined ? query : { query, top_k, filter },
  };
}

function toolArguments(span: Span): Content | null {
  return contentOf({ span, type: "tool" }, "arguments");
}

function embeddedTexts({ attributes }: Span): unknown[] | undefined {
  const texts = indexed(attributes, "embedding.embeddings.")
    .flatMap((item) => item["embedding.text"] ?? []);
  if (texts.length > 0) return texts;
  const input = jsonAt(attributes, INPUT_VALUE);
  return input === undefined ? undefined : [asRecord(input).input ?? input].flat();
}
