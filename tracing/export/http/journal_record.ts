import { hrTimeToMilliseconds } from "@opentelemetry/core";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { createHash } from "node:crypto";
import { ATTR, CALL_FIELD, MESSAGE_FIELD } from "../../attributes.ts";
import { copySpan } from "../scrub.ts";

/** A model call split into a span without messages, and the records that rebuild those messages. */
export interface JournalEntry {
  span: ReadableSpan;
  call: object;
  /** The texts that the call refers to, by hash. */
  blocks: Map<string, string>;
}

interface Skeleton {
  role?: string;
  parts?: { block_hash: string }[];
  tool_call_id?: string;
  tool_calls?: { id?: string; type: "function"; function: Record<string, string> }[];
}

const MESSAGE_KEY = /^llm\.(in|out)put_messages\./;
const MESSAGE_PARTS = /^(\d{1,5})\.message\.(?:tool_calls\.(\d{1,4})\.tool_call\.)?(.+)$/;

/**
 * Splits an OpenInference model call. Returns `undefined` if the journal could not rebuild all of
 * it.
 */
export function journalEntry(span: ReadableSpan, session: string): JournalEntry | undefined {
  if (span.attributes[ATTR.kind] !== "LLM") return undefined;
  const lists: Record<string, Skeleton[]> = { in: [], out: [] };
  const blocks = new Map<string, string>();
  const kept = { ...span.attributes };
  for (const [key, value] of Object.entries(span.attributes)) {
    const [prefix, side] = MESSAGE_KEY.exec(key) ?? [];
    if (!prefix) continue;
    const [, index, callIndex, field] = MESSAGE_PARTS.exec(key.slice(prefix.length)) ?? [];
    if (!field || typeof value !== "string") return undefined;
    if (!place(lists[side][Number(index)] ??= {}, callIndex, field, value, blocks)) {
      return undefined;
    }
    delete kept[key];
  }
  const messages = [...lists.in, ...lists.out];
  const isWhole = messages.every((message) =>
    message?.role && !Array.from(message.tool_calls ?? []).includes(undefined!)
  );
  if (messages.length === 0 || !isWhole) return undefined;
  // These repeat the messages as one text.
  if (lists.in.length > 0) delete kept[ATTR.input];
  if (lists.out.length > 0) delete kept[ATTR.output];

  const { traceId, spanId } = span.spanContext();
  const { [ATTR.promptTokens]: prompt, [ATTR.completionTokens]: completion } = kept;
  const call = {
    // The id is the same on a retry, so that the record replaces itself.
    call_id: (traceId.slice(0, 16) + spanId).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
    session_id: session,
    span_id: spanId,
    model: kept[ATTR.model] ?? "unknown",
    ts_start: hrTimeToMilliseconds(span.startTime) / 1000,
    ts_end: hrTimeToMilliseconds(span.endTime) / 1000,
    input_skeleton: lists.in,
    output_messages: lists.out,
    tokens: prompt === undefined || completion === undefined ? null : { prompt, completion },
  };
  return { span: copySpan(span, { attributes: kept }), call, blocks };
}

/** Puts one flattened field into its message. False if the journal has no place for it. */
function place(
  message: Skeleton,
  callIndex: string | undefined,
  field: string,
  value: string,
  blocks: Map<string, string>,
): boolean {
  const block = (): string => {
    // A lone surrogate has no UTF-8 form, so the receiver's hash of it would differ.
    const content = value.toWellFormed();
    const hash = `sha256:${createHash("sha256").update(content).digest("hex")}`;
    blocks.set(hash, content);
    return hash;
  };
  if (callIndex === undefined) {
    if (field === MESSAGE_FIELD.role) message.role = value;
    else if (field === MESSAGE_FIELD.content) message.parts = [{ block_hash: block() }];
    else if (field === MESSAGE_FIELD.toolCallId) message.tool_call_id = value;
    else return false;
    return true;
  }
  const call = (message.tool_calls ??= [])[Number(callIndex)] ??= {
    type: "function",
    function: {},
  };
  if (field === CALL_FIELD.id) call.id = value;
  else if (field === CALL_FIELD.name) call.function.name = value;
  else if (field === CALL_FIELD.arguments) call.function.arguments_hash = block();
  else return false;
  return true;
}
