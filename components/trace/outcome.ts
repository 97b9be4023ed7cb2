import { type Answer, traceAnswer } from "../../model/trace/answer.ts";
import { cut, LIMITS } from "../../model/text/compact.ts";
import { spanInterrupts } from "../../model/reading/read_span.ts";
import { withoutImages } from "../../model/text/embedded_images.ts";
import type { TraceFacts } from "../../model/trace/facts.ts";
import { respaceJson, spacedJson } from "../../model/text/format.ts";
import { asRecord, asString, parseIfJson, textOf } from "../../model/text/json.ts";
import { formatToolCall } from "../../model/messages/messages.ts";
import type { Span } from "../../model/span/span.ts";

/** A trace's answer, failure or question, as much of it as a page carries. */
export interface Outcome extends Answer {
  spanName: string;
  /** The rest is on the span's page. */
  cut: boolean;
}

const LONGEST = 20_000;
const QUESTION_KEYS = ["question", "message", "prompt"];

/** A reader comes back to the same spans on each tab, and a long trace takes a while to read. */
const known = new WeakMap<readonly Span[], Outcome | null>();

export function outcomeOf(spans: readonly Span[], facts: TraceFacts): Outcome | null {
  if (!known.has(spans)) known.set(spans, readOutcome(spans, facts));
  return known.get(spans)!;
}

function readOutcome(spans: readonly Span[], facts: TraceFacts): Outcome | null {
  const answer = traceAnswer(spans, facts);
  if (!answer) return null;
  const span = spans.find(({ spanId }) => spanId === answer.spanId)!;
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
