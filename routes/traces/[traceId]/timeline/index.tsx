import type { VNode } from "preact";
import { traceTitle } from "../../../../components/trace/title.ts";
import Timeline, { type TimelineProps } from "../../../../islands/timeline.tsx";
import { readView } from "../../../../islands/timeline/view.ts";
import { clip } from "../../../../model/format.ts";
import { STALLED_AFTER_MS } from "../../../../model/summary.ts";
import type { Handlers, PageProps } from "../../../../server/http/route.ts";
import { describeSpan } from "../../../../server/viewer/span_details.ts";
import { openingSpan, timelineData } from "../../../../server/viewer/timeline_data.ts";
import { viewedTrace } from "../../../../server/viewer/viewed_trace.ts";

interface Data {
  title: string;
  timeline: TimelineProps;
}

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const version = await ctx.state.store.getVersion();
    const trace = await viewedTrace(ctx);
    const { summary, record, spans } = trace;
    const initial = timelineData(trace);
    const view = readView(ctx.url.searchParams);
    const opening = openingSpan(initial);
    const spanNamed = (id: string | null) => spans.find(({ spanId }) => spanId === id);
    const { details } = describeSpan(spanNamed(view.span) ?? spanNamed(opening)!, spans);
    // Even a trace that looks finished may gain spans, from another service or a later batch.
    const live = summary.status === "running" || Date.now() - record.lastArrival < STALLED_AFTER_MS;
    const timeline = { initial, view, details, opening, version: live ? version : null };
    return { data: { title: clip(traceTitle(summary)), timeline } };
  },
};

export default function TimelinePage({ data }: PageProps<Data>): VNode {
  return (
    <main id="main" class="workspace">
      <Timeline {...data.timeline} />
    </main>
  );
}
