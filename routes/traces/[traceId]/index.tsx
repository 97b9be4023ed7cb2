import type { JSX } from "preact";
import { readView } from "../../../components/timeline/view.ts";
import RunView, { type RunViewProps } from "../../../islands/run_view.tsx";
import Timeline, { type TimelineProps } from "../../../islands/timeline.tsx";
import { clip } from "../../../model/text/format.ts";
import { traceTitle } from "../../../model/trace/title.ts";
import { type Handlers, HttpError, type PageProps } from "../../../server/http/route.ts";
import { headingOf } from "../../../server/viewer/heading_data.ts";
import { chooseRun, openTrace } from "../../../server/viewer/open_run.ts";
import { runViewProps } from "../../../server/viewer/run_view_props.ts";
import { timelineProps } from "../../../server/viewer/timeline_props.ts";

/** A trace without a graph shows its timeline here, since a redirect would cost a round trip. */
type Data = { graph: RunViewProps } | { timeline: TimelineProps };

export const handler: Handlers<Data> = {
  async GET({ params: { traceId }, state, url: { searchParams } }) {
    const { store } = state;
    const found = await openTrace(store, traceId);
    const run = await chooseRun(store, found, searchParams);
    if (!run && searchParams.get("run")) throw new HttpError(404, "The trace has no such run.");
    state.title = clip(traceTitle(found.summary));
    if (!run) {
      return { data: { timeline: await timelineProps(store, found, readView(searchParams)) } };
    }
    const heading = await headingOf(store, found);
    return { data: { graph: await runViewProps({ ...found, run, heading }, searchParams) } };
  },
};

export default function TracePage({ data }: PageProps<Data>): JSX.Element {
  return (
    <main id="main" class="workspace">
      {"graph" in data ? <RunView {...data.graph} /> : <Timeline {...data.timeline} />}
    </main>
  );
}
