import type { Answer } from "./answer.ts";
import { cut, LIMITS } from "../text/compact.ts";
import { spanInterrupts } from "../reading/read_span.ts";
import { withoutImages } from "../text/embedded_images.ts";
import { respaceJson, spacedJson } from "../text/format.ts";
import { asRecord, asString, parseIfJson, textOf } from "../text/json.ts";
import { formatToolCall } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";

/** A trace's answer, failure or question, as much of it as a page carries. */
export interface Outcome extends Answer {
  spanName: string;
  /** The rest is on the span's page. */
  cut: boolean;
}

const LONGEST = 20_000;
const QUESTION_KEYS = ["question", "message", "prompt"];

export function outcomeOf(answer: Answer | null, spanOf: (spanId: string) => Span): Outcome | null {
  if (!answer) return null;
  const span = spanOf(answer.spanId);
  const text = withoutImages(
    answer.kind === "pause" ? questionsOf(span) : answer.text,
  );
  return {
    ...answer,
    text: cut(text, LONGEST),
    cut: text.length > LONGEST,
    spanName: cut(span.name, LIMITS.name),
  };
}

/** Several are numbered, because the preview has them on one line. */
function questionsOf(span: Span): string {
  const asked = spanInterrupts(span).map(({ payload }) => askedIn(payload ?? ""));
  return asked.length === 1 ? asked[0] : asked.map((text, at) => `(${at + 1}) ${text}`).join("\n");
}

/** What an interrupt asks: the tool call that it wants approved, its words, or else its JSON. */
function askedIn(payload: string): string {
  const asked = parseIfJson(payload);
  const { kind, tool_name: name, arguments: given } = asRecord(asked);
  if (kind === "tool_interrupt" && typeof name === "string") {
    return `Approve ${formatToolCall({ name, arguments: textOf(given ?? {}) }, LONGEST)}`;
  }
  const fields = asRecord(asked);
  const key = QUESTION_KEYS.find((key) => asString(fields[key]));
  if (!key) return asString(asked) ?? respaceJson(payload);
  const { [key]: words, ...rest } = fields;
  return Object.keys(rest).length === 0 ? `${words}` : `${words} ${spacedJson(rest)}`;
}
