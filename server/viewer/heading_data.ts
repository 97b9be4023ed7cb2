import type { Heading } from "../../components/trace/heading.tsx";
import { outcomeOf } from "../../components/trace/outcome.ts";
import { spanKind, spanType } from "../../model/reading/fields.ts";
import type { Note } from "../../model/notes/notes.ts";
import type { Span } from "../../model/span/span.ts";
import type { StoredTrace } from "../store/catalog.ts";
import { listNotes } from "../store/notes.ts";
import type { Store } from "../store/store.ts";
import type { FoundTrace } from "./open_run.ts";

/** A note changes the store's version, and with it the record that stands for its trace. */
const knownNotes = new WeakMap<StoredTrace, Note[]>();
const knownGraphs = new WeakMap<readonly Span[], Heading["graph"]>();

/** The data for `TraceHeading`, which an island can render and keep up to date. */
export async function headingOf(
  store: Store,
  { summary, record, trace: { spans } }: FoundTrace,
): Promise<Heading> {
  if (!knownNotes.has(record)) knownNotes.set(record, await listNotes(store, record.traceId));
  if (!knownGraphs.has(spans)) knownGraphs.set(spans, graphOf(spans));
  return {
    summary,
    outcome: outcomeOf(spans, record.facts),
    graph: knownGraphs.get(spans)!,
    notes: knownNotes.get(record)!,
  };
}

function graphOf(spans: readonly Span[]): Heading["graph"] {
  if (spans.some((span) => ["run", "node"].includes(spanKind(span)))) return "traced";
  return spans.some((span) => spanType(span) !== "other") ? "inferred" : null;
}
