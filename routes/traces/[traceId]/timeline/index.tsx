import type { VNode } from "preact";
import Timeline, { type TimelineProps } from "../../../../islands/timeline.tsx";
import { readView } from "../../../../components/timeline/view.ts";
import { clip } from "../../../../model/text/format.ts";
import { traceTitle } from "../../../../model/trace/title.ts";
import type { Handlers, PageProps } from "../../../../server/http/route.ts";
import { openTrace } from "../../../../server/viewer/open_run.ts";
import { timelineProps } from "../../../../server/viewer/timeline_props.ts";

export const handler: Handlers<TimelineProps> = {
  async GET({ params: { traceId }, state, url }) {
    const found = await openTrace(state.store, traceId);
    state.title = clip(traceTitle(found.summary));
    return { data: await timelineProps(state.store, found, readView(url.searchParams)) };
  },
};

export default function TimelinePage({ data }: PageProps<TimelineProps>): VNode {
  return (
    <main id="main" class="workspace">
      <Timeline {...data} />
    </main>
  );
}
