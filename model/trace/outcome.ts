// Finds how a trace ended. The pages, the commands and MCP all show this result.
import { errorText, spanError } from "../conventions/open_telemetry.ts";
import type { Span } from "../span/span.ts";
import type { TreeRow } from "../span/tree.ts";
import { cut, LIMITS } from "../text/compact.ts";
import { withoutImages } from "../text/embedded_images.ts";
import { findAnswer } from "./answer.ts";
import { findCause } from "./failures.ts";
import type { SpanOf, SpanOutline } from "./outline.ts";
import { findPause } from "./pause.ts";
import type { Status } from "./summary.ts";

type Row = TreeRow<SpanOutline>;

/** A trace's answer, failure or pause, and the span that says so. */
export interface Outcome {
  kind: "answer" | "failure" | "pause";
  text: string;
  spanId: string;
  /** The run paused without a question, and the text says where. */
  unasked?: true;
}

/**
 * What a completed trace produced, the cause of a failed one or the question of a paused one.
 * `null` for a trace that is running or stopped, or that recorded no answer.
 */
export function findOutcome(
  rows: readonly Row[],
  outer: Row | undefined,
  status: Status,
  spanOf: SpanOf,
): Outcome | null {
  if (status === "paused") {
    const { text, spanId, questions } = findPause(rows, outer, spanOf);
    return { ...outcome("pause", text, spanId), ...questions.length === 0 && { unasked: true } };
  }
  if (status === "failed") {
    const cause = findCause(rows, outer, spanOf)?.span;
    return cause ? outcome("failure", errorText(spanError(spanOf(cause))!), cause.spanId) : null;
  }
  const answer = status === "completed" && findAnswer(rows, spanOf);
  return answer ? outcome("answer", answer.text, answer.spanId) : null;
}

function outcome(kind: Outcome["kind"], text: string, spanId: string): Outcome {
  return { kind, text: withoutImages(text), spanId };
}

/** An outcome that is cut to the length that a page shows. */
export interface ShownOutcome extends Outcome {
  spanName: string;
  /** The rest is on the span's page. */
  cut: boolean;
}

const LONGEST = 20_000;

export function shownOutcome(whole: Outcome, { name }: Span): ShownOutcome {
  const { text } = whole;
  return {
    ...whole,
    text: cut(text, LONGEST),
    cut: text.length > LONGEST,
    spanName: cut(name, LIMITS.name),
  };
}
