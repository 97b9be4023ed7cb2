import type { SpanKind } from "../conventions/convention.ts";
import { fieldText, readField } from "./fields.ts";
import { resumeCommand } from "../conventions/lang_graph.ts";
import { NODESTEP } from "../conventions/nodestep.ts";
import { methodQuestion } from "../conventions/nooa.ts";
import { lostLatestMessages } from "../conventions/open_inference.ts";
import { inputMessages } from "./span_messages.ts";
import { callArguments, jsonAt, textAt } from "../conventions/values.ts";
import { respaceJson, spacedJson } from "../text/format.ts";
import { asArray, asRecord, asString, isRecord, parseIfJson } from "../text/json.ts";
import { type Message, messageText, readMessage } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";

const QUESTION_KEYS = ["input", "question", "query", "prompt", "message", "text", "task"];
/** A list of messages that was cut at a length limit is read as one text. */
const CUT_MESSAGES = /^\[\{"(role|parts)":.*[^\]]$/s;
/** What senders put in the place of content that they do not capture. */
const WITHHELD = /^(__REDACTED__|<REDACTED>|<elided>)$/;

/** The text of a graph run's input: for chat messages, the last one from the user. */
export function runInput(span: Span): string | undefined {
  const text = textAt(span.attributes, NODESTEP.input);
  if (text === undefined) return undefined;
  const json = parseIfJson(text);
  if (typeof json === "string") return nonBlank(json);
  const messages = messagesIn(json).filter((item) =>
    isRecord(item) && ("role" in item || "type" in item)
  );
  if (messages.length === 0) return respaceJson(text);
  const chosen = messages.findLast((item) => readMessage(item)?.role === "user") ?? messages.at(-1);
  const message = readMessage(chosen) ?? readMessage({ ...asRecord(chosen), role: "user" });
  const { content } = asRecord(chosen);
  if (typeof content === "string") return nonBlank(content);
  return nonBlank(message ? messageText(message, " ") : "") ?? spacedJson(chosen);
}

/** The items of a list, or of the `messages` of a state or request. */
export function messagesIn(json: unknown): unknown[] {
  return asArray(isRecord(json) ? json.messages : json);
}

/** What a span was asked, when it says so plainly. */
export function spanQuestion(
  span: Span,
  kind: SpanKind,
  messagesOf: (span: Span) => Message[] = inputMessages,
): string | undefined {
  if (kind === "tool") return undefined;
  // A resumed graph was asked in an earlier run, and its final state still holds the question.
  if (kind === "chain" && resumeCommand(span) !== undefined) {
    return lastUserItem(messagesIn(parseIfJson(fieldText(span, "output") ?? "")));
  }
  if (lostLatestMessages(span)) return undefined;
  const stated = readField(span, "question");
  if (stated !== undefined) return nonBlank(asString(stated) ?? "");
  const asked = (kind === "agent" ? methodQuestion(span) : undefined) ??
    lastUserText(messagesOf(span));
  if (asked !== undefined || (kind !== "agent" && kind !== "chain")) return asked;
  return questionIn(agentInput(span));
}

/**
 * A fallback for the question: the user's last message in a graph's state, or an agent's input as
 * JSON.
 */
export function spanHint(span: Span, kind: SpanKind): string | undefined {
  if (span.attributes.has(NODESTEP.before)) {
    return lastUserItem(asRecord(jsonAt(span.attributes, NODESTEP.before)).messages);
  }
  const input = kind === "agent" || kind === "chain" ? agentInput(span) : undefined;
  const isEmpty = typeof input !== "object" || Object.keys(input ?? {}).length === 0;
  return isEmpty ? undefined : spacedJson(input);
}

/** An agent's input value, without the wrapper of a recorded call. */
function agentInput(span: Span): unknown {
  const input = parseIfJson(fieldText(span, "input") ?? "");
  const call = callArguments(input);
  if (!call) return input;
  if (call.args.length === 0) return call.kwargs;
  return call.args.length === 1 && Object.keys(call.kwargs).length === 0 ? call.args[0] : input;
}

function questionIn(input: unknown): string | undefined {
  // Text that opens like JSON was cut at a length limit, and a model call will tell more.
  if (typeof input === "string") return /^(\{"|\[\{)/.test(input) ? undefined : nonBlank(input);
  const fields = asRecord(input);
  const named = QUESTION_KEYS.map((key) => nonBlank(asString(fields[key]) ?? ""));
  return lastUserItem(messagesIn(input)) ?? named.find(Boolean);
}

function lastUserItem(items: unknown): string | undefined {
  return lastUserText(asArray(items).flatMap((item) => readMessage(item) ?? []));
}

/**
 * The user's last message. It is unknown if later messages were left out, as the user may have
 * asked again among them.
 */
function lastUserText(messages: readonly Message[]): string | undefined {
  const last = messages.findLast((item) =>
    item.role === "omitted" || (item.role === "user" && messageText(item).trim())
  );
  const text = last?.role === "user" ? messageText(last, " ") : "";
  return CUT_MESSAGES.test(text) ? undefined : nonBlank(text);
}

function nonBlank(text: string): string | undefined {
  return text.trim() === "" || WITHHELD.test(text) ? undefined : text;
}
