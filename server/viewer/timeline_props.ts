import type { TimelineProps } from "../../islands/timeline.tsx";
import { STALLED_AFTER_MS } from "../../model/trace/summary.ts";
import type { Store } from "../store/store.ts";
import type { FoundTrace } from "./open_run.ts";
import { readWhole } from "./open_span.ts";
import { describeSpan } from "./span_details.ts";
import { openingSpan, timelineData, timelineRows } from "./timeline_data.ts";

/** The timeline as it first shows, in the view that a URL asks for. */
export async function timelineProps(
  store: Store,
  found: FoundTrace,
  view: TimelineProps["view"],
): Promise<TimelineProps> {
  const { summary, record, trace, version } = found;
  const initial = await timelineData(store, found);
  const opening = openingSpan(initial.heading, await timelineRows(found));
  const span = trace.span(view.span) ?? trace.span(opening)!;
  const { details } = await readWhole(trace, span, describeSpan);
  // Even a trace that looks finished may gain spans, from another service or a later batch.
  const live = summary.status === "running" || Date.now() - record.lastArrival < STALLED_AFTER_MS;
  return { initial, view, details, opening, version: live ? version : null };
}
