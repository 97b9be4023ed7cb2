import { type Answer, traceAnswer } from "../../model/answer.ts";
import { cut } from "../../model/compact.ts";
import type { Span } from "../../model/span.ts";

/** A trace's answer, failure or question, as much of it as a page carries. */
export interface Outcome extends Answer {
  spanName: string;
  /** The rest is on the span's page. */
  cut: boolean;
}

const LONGEST = 20_000;

export function outcomeOf(spans: readonly Span[]): Outcome | null {
  const answer = traceAnswer(spans);
  return answer && {
    ...answer,
    text: cut(answer.text, LONGEST),
    cut: answer.text.length > LONGEST,
    spanName: spans.find(({ spanId }) => spanId === answer.spanId)!.name,
  };
}
