import { asRecord, asString, isRecord, type JsonRecord } from "../text/json.ts";
import type { Message } from "../messages/messages.ts";
import { LOG_BODY, type Span, type SpanEvent } from "../span/span.ts";
import type { Convention, Usage } from "./convention.ts";
import { genAi, INPUT_MESSAGES, OUTPUT_MESSAGES, SYSTEM_INSTRUCTIONS } from "./gen_ai.ts";
import {
  jsonAt,
  messageList,
  readContent,
  textAt,
  toCount,
  toNumber,
  withSystem,
} from "./values.ts";

const MESSAGE = /^gen_ai\.(system|developer|user|assistant|tool)\.message$/;
const CHOICE = "gen_ai.choice";
const DETAILS = "gen_ai.client.inference.operation.details";
const EVALUATION = "gen_ai.evaluation.result";
const EVALUATION_NAME = "gen_ai.evaluation.name";
const SCORE = "gen_ai.evaluation.score.value", LABEL = "gen_ai.evaluation.score.label";
/** A span event has no body, so some senders put its JSON here. */
const EVENT_BODY = "gen_ai.event.content";
const CONTENT = "content";
const ANSWER = "message";

/** GenAI messages in span events and log records. An event holds one message, or a whole list. */
export const genAiEvents: Convention = {
  keys: {},
  inputMessages: (span) =>
    fromEventsOrLogs(span, (events) => {
      const listed = events.flatMap((event) => {
        const role = MESSAGE.exec(event.name)?.[1];
        return role ? messageOf(event, role, CONTENT) : [];
      });
      const messages = messageList(inEvents(events, INPUT_MESSAGES) ?? listed, "user");
      return withSystem(inEvents(events, SYSTEM_INSTRUCTIONS), messages);
    }),
  outputMessages: (span) =>
    fromEventsOrLogs(span, (events) => {
      const choices = events.filter(({ name }) => name === CHOICE);
      const listed = choices.map((event) => messageOf(event, "assistant", ANSWER));
      return messageList(inEvents(events, OUTPUT_MESSAGES) ?? listed, "assistant");
    }),
  recoverUsage({ events }): Usage | undefined {
    const details = eventsNamed(events, DETAILS);
    // Several calls may have different models, and so different prices.
    if (details.length !== 1) return undefined;
    const count = (field: keyof Usage): number | null =>
      genAi.keys[field]!.map((key) => toCount(details[0].attributes.get(key)))
        .find((value) => value !== null) ?? null;
    return {
      inputTokens: count("inputTokens"),
      outputTokens: count("outputTokens"),
      cachedTokens: count("cachedTokens"),
      cacheWriteTokens: count("cacheWriteTokens"),
      reasoningTokens: count("reasoningTokens"),
    };
  },
};

/** A tool's span has its arguments and its result in the events that others use for messages. */
export function toolEventText({ events }: Span, side: "input" | "output"): string | undefined {
  const event = events.find(({ name }) => side === "input" ? MESSAGE.test(name) : name === CHOICE);
  return event && textAt(event.attributes, side === "input" ? CONTENT : ANSWER);
}

/** An evaluator's verdict on a span's output. A field that it does not state is `null`. */
export interface EvaluationResult {
  name: string;
  score: number | null;
  label: string | null;
  explanation: string | null;
  /** Why the judge itself failed. */
  error: string | null;
}

export function evaluationResults({ events }: Span): EvaluationResult[] {
  return eventsNamed(events, EVALUATION, isSameResult).map(({ attributes }) => ({
    name: textAt(attributes, EVALUATION_NAME) || "evaluation",
    score: toNumber(attributes.get(SCORE)),
    label: textAt(attributes, LABEL) || null,
    explanation: textAt(attributes, "gen_ai.evaluation.explanation") || null,
    error: textAt(attributes, "error.type") || null,
  }));
}

/** Writes a result on one line, such as `0.25 · fail · It names the wrong order.` */
export function verdictText({ score, label, error, explanation }: EvaluationResult): string {
  return [score, label, error && `could not be judged: ${error}`, explanation]
    .filter((part) => part !== null).join(" · ");
}

/**
 * Whether an event is read as a message or an evaluation result, and so need not be listed as a
 * log.
 */
export function isGenAiEvent({ name }: SpanEvent): boolean {
  // A span may have a hundred thousand plain lines, which the first test rules out.
  return name.startsWith("gen_ai.") &&
    (MESSAGE.test(name) || name === CHOICE || name === DETAILS || name === EVALUATION);
}

/** A sender may write an event both on its span and as a log record, and it counts once. */
function eventsNamed(
  events: readonly SpanEvent[],
  name: string,
  isSame: (own: SpanEvent, logged: SpanEvent) => boolean = () => true,
): readonly SpanEvent[] {
  if (events.length === 0) return events;
  const named = events.filter((event) => event.name === name);
  const own = named.filter(({ isLog }) => !isLog);
  return named.filter((event) => !event.isLog || !own.some((other) => isSame(other, event)));
}

function isSameResult(a: SpanEvent, b: SpanEvent): boolean {
  return [EVALUATION_NAME, SCORE, LABEL]
    .every((key) => textAt(a.attributes, key) === textAt(b.attributes, key));
}

/** The messages in a span's own events, else those in its logs: a sender may write both. */
function fromEventsOrLogs(
  span: Span,
  read: (events: SpanEvent[]) => Message[] | undefined,
): Message[] | undefined {
  const { events } = span;
  if (events.length === 0) return undefined;
  const kind = genAi.kind?.(span);
  const hasMessages = kind === "model" || kind === "agent";
  const own = hasMessages ? read(events.filter(({ isLog }) => !isLog)) : undefined;
  if (kind === "tool" || own?.some(hasContent)) return own;
  const logged = read(events.filter((event) => event.isLog && isGenAiEvent(event)));
  // Unless it is told to capture content, an instrumentation logs each message empty.
  return logged?.some(hasContent) ? logged : own;
}

function hasContent({ parts }: Message): boolean {
  return parts.some((part) =>
    part.type === "tool_result" ? part.result : part.type !== "tool_call" || part.name
  );
}

function inEvents(events: readonly SpanEvent[], key: string): unknown {
  const event = events.findLast(({ attributes }) => attributes.has(key));
  return event && jsonAt(event.attributes, key);
}

function messageOf(event: SpanEvent, role: string, key: string): JsonRecord {
  const { attributes } = event;
  const body = jsonAt(attributes, EVENT_BODY) ?? jsonAt(attributes, LOG_BODY);
  if (isRecord(body)) return fromBody(body, role);
  if (body && !attributes.has(key)) return { role, content: body };
  const whole = asRecord(jsonAt(attributes, key));
  return {
    role,
    content: readContent(textAt(attributes, key) ?? ""),
    tool_calls: jsonAt(attributes, "tool_calls"),
    tool_call_id: asString(attributes.get("id")),
    finish_reason: attributes.get("finish_reason"),
    // The standard has a whole message in a choice, where Strands has only its content.
    ...(key === ANSWER && ("role" in whole || "tool_calls" in whole)
      ? { content: "", ...whole }
      : {}),
  };
}

/** A body is a message, or a choice with one inside. Gemini's content is a message of its own. */
function fromBody({ message, ...outer }: JsonRecord, role: string): JsonRecord {
  const { id, content = asString(message) ?? "", ...fields } = { ...outer, ...asRecord(message) };
  const inner = Array.isArray(asRecord(content).parts) ? asRecord(content) : {};
  const merged = { tool_call_id: id, ...fields, content, ...inner };
  // A system message's inner role is whatever the SDK wrapped it in.
  return { ...merged, role: role === "user" && asString(inner.role ?? fields.role) || role };
}
