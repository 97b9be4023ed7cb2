// Checks that a recording can be run again. An answer made from part of a value would be wrong.
import { callersOf } from "../../compare/calls.ts";
import { INPUT_MESSAGES, OUTPUT_MESSAGES } from "../../conventions/gen_ai.ts";
import { NODESTEP, shortenedKeys } from "../../conventions/nodestep.ts";
import { lostLatestMessages, OUTPUT_VALUE } from "../../conventions/open_inference.ts";
import { fieldKey, spanUsage } from "../../reading/fields.ts";
import { spanInterrupts, spanStatus } from "../../reading/read_span.ts";
import { spanRetrieval } from "../../reading/retrieval.ts";
import type { Span } from "../../span/span.ts";
import { parseJson } from "../../text/json.ts";
import type { CallKind } from "./call_request.ts";
import { nameOf } from "../divergence.ts";
import { RerunError } from "../errors.ts";
import type { CallRecord } from "./call_record.ts";
import { isInside, type Recording, STATUS_OK } from "./recording.ts";

const NO_CONTENT = "Record the run again with content capture on";
const SHORTENED = "Record the run again with a higher limit on values";
/** These attributes may be shortened: they hold labels, or a state that a rerun computes again. */
const NOT_NEEDED = /^(?:metadata|user\.id|nodestep\.state\.\w+)$/;
/** An SDK's limit on a value's length cuts these off in the middle, and leaves no other sign. */
const JSON_KEYS = [INPUT_MESSAGES, OUTPUT_MESSAGES, "ai.prompt.messages", "ai.response.toolCalls"];

/** @throws {RerunError} with the first reason why calls of these kinds cannot be answered. */
export function checkRecording({ calls, records }: Recording, kinds: readonly CallKind[]): void {
  if (calls.some(({ span }) => span.open)) throw new RerunError("its run has not ended");
  const needed = records.filter(({ kind }) => kinds.includes(kind));
  if (needed.length === 0) throw new RerunError("it holds no call of a model");
  if (needed[0].kind === "resume") {
    throw new RerunError("it begins with the answer to a pause. Use its whole thread instead");
  }
  for (const record of needed) {
    const flaws = record.records.map(flawOf);
    if (flaws.every(Boolean)) throw new RerunError(`${nameOf(record)} ${flaws[0]}`);
  }
}

/** Why a record cannot answer its call, as the end of a sentence. Returns `undefined` if it can. */
export function flawOf(record: CallRecord): string | undefined {
  const { kind, call: { span }, request, given, reply, shown } = record;
  if (record.isImplied) return undefined;
  const cut = cutKey(record);
  if (cut) return `was shortened by its sender (${cut}). ${SHORTENED}`;
  if (kind === "pause" || kind === "resume") {
    const isLost = spanInterrupts(span).some(({ payload }) => payload === null);
    return isLost ? `has no recorded question. ${NO_CONTENT}` : undefined;
  }
  const isOver = spanStatus(span) === "completed" && !isCutOff(record);
  if (request) {
    const hasValue = record.isOwn && span.attributes.has(OUTPUT_VALUE);
    // `withSpan` may be given no input, but then has an answer.
    if (
      request.messages.length === 0 && given === undefined && !(record.isOwn && (reply || hasValue))
    ) {
      return `has no recorded prompt. ${NO_CONTENT}`;
    }
    const isEmpty = spanUsage(span)?.outputTokens === 0;
    return isOver && !reply && !hasValue && !isEmpty
      ? `has no recorded answer. ${NO_CONTENT}`
      : undefined;
  }
  if (kind === "embedding") return given ? undefined : `has no recorded input. ${NO_CONTENT}`;
  const hasResult = shown || fieldKey(span, "output") || spanRetrieval(span)?.documents;
  // The library records no result for work that returns nothing.
  const gaveNothing = record.isOwn && (given != null || span.name.startsWith("tool_execution."));
  return isOver && !hasResult && !gaveNothing ? `has no recorded result. ${NO_CONTENT}` : undefined;
}

/** Whether a call ended with no result and no error, because its node was paused or stopped. */
export function isCutOff({ kind, call, reply, shown, error }: CallRecord): boolean {
  const isPause = kind === "pause" || kind === "resume";
  const hasEnded = isPause || reply || error || shown || call.span.statusCode === STATUS_OK;
  if (hasEnded || fieldKey(call.span, "output")) return false;
  return [call, ...callersOf(call)].some(({ span }) => /paused|stopped/.test(spanStatus(span)));
}

/** Whether a record lies inside another, whose answer then stands for both. */
export function isPartOf(inner: CallRecord, outer: CallRecord): boolean {
  return !outer.isImplied && outer.kind !== "pause" && outer.kind !== "resume" &&
    isInside(inner.call, outer.call);
}

function cutKey({ kind, call: { span }, request }: CallRecord): string | undefined {
  const listed = shortenedKeys(span.attributes).filter((key) => !NOT_NEEDED.test(key));
  if (kind === "resume") return listed.find((key) => key === NODESTEP.resume);
  if (kind === "pause") {
    return spanInterrupts(span).some(({ shortened }) => shortened) ? "its question" : undefined;
  }
  const isOmitting = request?.messages.some(({ role }) => role === "omitted");
  return listed[0] ?? JSON_KEYS.find((key) => isBrokenJson(span, key)) ??
    (isOmitting || (request && lostLatestMessages(span)) ? "its prompt" : undefined);
}

function isBrokenJson({ attributes }: Span, key: string): boolean {
  const text = attributes.get(key);
  return typeof text === "string" && /^\[\s*\{/.test(text) &&
    (!/\}\s*\]\s*$/.test(text) || text.length < 65_536) && parseJson(text) === undefined;
}
