import type { VNode } from "preact";
import Timeline, { type TimelineProps } from "../../../../islands/timeline.tsx";
import { readView } from "../../../../components/timeline/view.ts";
import { clip } from "../../../../model/text/format.ts";
import { STALLED_AFTER_MS } from "../../../../model/trace/summary.ts";
import { traceTitle } from "../../../../model/trace/title.ts";
import type { Handlers, PageProps } from "../../../../server/http/route.ts";
import { openTrace } from "../../../../server/viewer/open_run.ts";
import { readWhole } from "../../../../server/viewer/open_span.ts";
import { describeSpan } from "../../../../server/viewer/span_details.ts";
import {
  openingSpan,
  timelineData,
  timelineRows,
} from "../../../../server/viewer/timeline_data.ts";

export const handler: Handlers<TimelineProps> = {
  async GET({ params: { traceId }, state, url }) {
    const { store } = state;
    const found = await openTrace(store, traceId);
    const { summary, record, trace, version } = found;
    const initial = await timelineData(store, found);
    const view = readView(url.searchParams);
    const opening = openingSpan(initial.heading, await timelineRows(found));
    const span = trace.span(view.span) ?? trace.span(opening)!;
    const { details } = await readWhole(trace, span, describeSpan);
    // Even a trace that looks finished may gain spans, from another service or a later batch.
    const live = summary.status === "running" ||
      Date.now() - record.lastArrival < STALLED_AFTER_MS;
    state.title = clip(traceTitle(summary));
    return { data: { initial, view, details, opening, version: live ? version : null } };
  },
};

export default function TimelinePage({ data }: PageProps<TimelineProps>): VNode {
  return (
    <main id="main" class="workspace">
      <Timeline {...data} />
    </main>
  );
}
