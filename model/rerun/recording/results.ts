// Reads the result of a recorded call, in the form in which the code received it.
import { callersOf } from "../../compare/calls.ts";
import { NODESTEP } from "../../conventions/nodestep.ts";
import { OUTPUT_VALUE } from "../../conventions/open_inference.ts";
import { RESULT_FORM } from "../../conventions/rerun.ts";
import { indexed, jsonAt, textAt, toCount } from "../../conventions/values.ts";
import { fieldKey } from "../../reading/fields.ts";
import { readSpan } from "../../reading/read_span.ts";
import type { Span } from "../../span/span.ts";
import { asArray, isRecord, parseIfJson, parseJson, stringifyJson } from "../../text/json.ts";
import type { Reply } from "../../wire/call.ts";
import { isCutOff } from "./check_recording.ts";
import type { CallRecord } from "./call_record.ts";
import { questionsIn, type Recording } from "./recording.ts";

/** The statuses that the SDKs' errors are named after. */
const STATUSES: [RegExp, number][] = [
  [/RateLimit|ResourceExhausted/, 429],
  [/Authentication/, 401],
  [/PermissionDenied/, 403],
  [/NotFound/, 404],
  [/BadRequest/, 400],
  [/InternalServer/, 500],
];

/** A model's answer, from whichever record of the call has it. If none has, the answer is empty. */
export function replyOf(record: CallRecord): Reply {
  const reply = record.reply ?? record.records.find(({ reply }) => reply)?.reply;
  const model = reply?.model ?? record.request?.model ?? null;
  return { id: null, choices: [{ role: "assistant", parts: [] }], usage: null, ...reply, model };
}

/** The HTTP status of a call that failed, where that can be told. */
export function statusOf({ call: { span }, error }: CallRecord): number | undefined {
  const stated = toCount(span.attributes.get("http.response.status_code")) ??
    toCount(/(?:^|\b(?:code|status)\W{1,4})([45]\d\d)\b/i.exec(error?.message ?? "")?.[1]);
  if (stated !== null && stated >= 400 && stated < 600) return stated;
  return STATUSES.find(([name]) => name.test(error?.type ?? ""))?.[1];
}

/** The forms in which a result was delivered, such as `promise` or `command`. */
export function formsOf({ call }: CallRecord): unknown[] {
  return asArray(call.span.attributes.get(RESULT_FORM));
}

/** OpenInference's input or output, or `undefined` when there is none. */
export function valueIn({ attributes }: Span, side: "input" | "output"): unknown {
  const text = textAt(attributes, `${side}.value`);
  if (text === undefined || attributes.get(`${side}.mime_type`) === "text/plain") return text;
  const value = parseJson(text);
  return value === undefined ? text : value;
}

/** A tool's recorded result, or `undefined` if it returned nothing. */
export function toolResult(
  record: CallRecord,
): { result: unknown; artifact?: unknown } | undefined {
  const { call: { span }, shown, isOwn, error } = record;
  const key = record.isImplied ? undefined : fieldKey(span, "output");
  if (isOwn && key === OUTPUT_VALUE) return { result: valueIn(span, "output") };
  // Python's nodestep writes a result as this library does.
  if (isOwn || (key && span.attributes.has(NODESTEP.graphName))) {
    const wrapped = key && jsonAt(span.attributes, key);
    if (!isRecord(wrapped)) return undefined;
    // JSON has no `undefined`, which LangChain shows the model as an empty text.
    const isNothing = wrapped.result === null && shown?.result === "";
    return { result: isNothing ? undefined : wrapped.result, artifact: wrapped.artifact };
  }
  // What the model was shown is exact, where a span may hold an SDK's wrapper or Python's `repr`.
  const text = shown?.result ?? (error ? null : readSpan(span).tool?.result);
  return typeof text === "string" ? { result: text } : undefined;
}

/** A tool's result. One that another SDK recorded as JSON text is parsed. */
export function parsedResult(record: CallRecord): unknown {
  const result = toolResult(record)?.result;
  return !record.isOwn && typeof result === "string" ? parseIfJson(result) : result;
}

/** The vectors of an embedding call, or none when its sender did not keep them all. */
export function vectorsOf({ call: { span }, given }: CallRecord): number[][] {
  const vectors = indexed(span.attributes, "embedding.embeddings.")
    .map((item) => asArray(item["embedding.vector"]).map(Number));
  const isWhole = vectors.length === asArray(given).length && vectors.every(({ length }) => length);
  return isWhole ? vectors : [];
}

/** The questions that a tool asked with `interrupt()`, in its earlier attempts and in this one. */
export function questionsOfTool({ records }: Recording, tool: CallRecord): unknown[] {
  const isAttempt = ({ name, callId, given, call }: CallRecord): boolean =>
    name === tool.name && callId === tool.callId && call.parent !== tool.call.parent &&
    stringifyJson(given) === stringifyJson(tool.given);
  const attempts = records.filter((other) =>
    other === tool || (other.kind === "tool" && other.time < tool.time && isAttempt(other))
  );
  const sinceResult = attempts.slice(
    attempts.findLastIndex((other) => other !== tool && !isCutOff(other)) + 1,
  );
  return sinceResult.filter(isCutOff).flatMap(({ call }) => {
    const node = callersOf(call).findLast(({ type }) => type === "node");
    const paused = records.filter((other) =>
      other.kind === "tool" && other.call.parent === call.parent && isCutOff(other)
    );
    const questions = node ? questionsIn(node.span) : [];
    // When parallel tools pause, LangGraph may record only the first question.
    const at = Math.min(paused.findIndex((other) => other.call === call), questions.length - 1);
    return questions.slice(at, at + 1);
  });
}
