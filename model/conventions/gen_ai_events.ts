import { asRecord, asString, type JsonRecord } from "../text/json.ts";
import type { Message } from "../messages/messages.ts";
import type { Span, SpanEvent } from "../span/span.ts";
import type { Convention } from "./convention.ts";
import { genAi, INPUT_MESSAGES, OUTPUT_MESSAGES, SYSTEM_INSTRUCTIONS } from "./gen_ai.ts";
import { jsonAt, messageList, readContent, textAt, withSystem } from "./values.ts";

const MESSAGE = /^gen_ai\.(system|user|assistant|tool)\.message$/;
const CHOICE = "gen_ai.choice";
const CONTENT = "content";
const ANSWER = "message";

/** GenAI's content in span events, as Strands sends it: an event a message, or whole lists. */
export const genAiEvents: Convention = {
  keys: {},
  inputMessages(span) {
    if (!converses(span)) return undefined;
    const listed = span.events.flatMap((event) => {
      const role = MESSAGE.exec(event.name)?.[1];
      return role ? fields(event, role, CONTENT) : [];
    });
    const messages = messageList(inEvents(span, INPUT_MESSAGES) ?? listed, "user");
    return withSystem(inEvents(span, SYSTEM_INSTRUCTIONS), messages);
  },
  outputMessages(span): Message[] | undefined {
    if (!converses(span)) return undefined;
    const choices = span.events.filter(({ name }) => name === CHOICE);
    const listed = choices.map((event) => fields(event, "assistant", ANSWER));
    return messageList(inEvents(span, OUTPUT_MESSAGES) ?? listed, "assistant");
  },
};

/** A tool's span has its arguments and its result in the events that others use for messages. */
export function toolEventText({ events }: Span, side: "input" | "output"): string | undefined {
  const event = events.find(({ name }) => side === "input" ? MESSAGE.test(name) : name === CHOICE);
  return event && textAt(event.attributes, side === "input" ? CONTENT : ANSWER);
}

function converses(span: Span): boolean {
  const kind = genAi.kind?.(span);
  return (kind === "model" || kind === "agent") && span.events.length > 0;
}

function inEvents({ events }: Span, key: string): unknown {
  const event = events.findLast(({ attributes }) => attributes.has(key));
  return event && jsonAt(event.attributes, key);
}

function fields({ attributes }: SpanEvent, role: string, key: string): JsonRecord {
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
