import type { Heading } from "../../components/trace/heading.tsx";
import { spanType } from "../../model/reading/fields.ts";
import { readValues } from "../../model/span/value_reader.ts";
import { type ShownOutcome, shownOutcome } from "../../model/trace/outcome.ts";
import { listNotes } from "../store/notes/notes.ts";
import type { Store } from "../store/store.ts";
import type { FoundTrace } from "./open_run.ts";
import type { OpenTrace } from "./open_trace.ts";

/** The data for `TraceHeading`, which an island can render and keep up to date. */
export async function headingOf(
  store: Store,
  { summary, trace, version }: FoundTrace,
): Promise<Heading> {
  const [outcome, graph, notes] = await Promise.all([
    readOutcome(trace, version),
    trace.once("graph", () => readValues(() => graphOf(trace))),
    trace.once(`notes ${version}`, () => listNotes(store, summary.traceId)),
  ]);
  return { summary, outcome, graph, notes };
}

/**
 * Late logs or journal entries can supply the answer without changing a span, so the result is
 * cached by the store's version.
 */
export function readOutcome(trace: OpenTrace, version: number): Promise<ShownOutcome | null> {
  return trace.once(
    `outcome ${version}`,
    () =>
      readValues(() => {
        const outcome = trace.reading.outcome();
        return outcome && shownOutcome(outcome, trace.span(outcome.spanId)!);
      }),
  );
}

function graphOf({ spans, reading: { rows } }: OpenTrace): Heading["graph"] {
  if (rows.some(({ span: { kind } }) => kind === "run" || kind === "node")) return "traced";
  return spans.some((span) => spanType(span) !== "other") ? "inferred" : null;
}
