import type { JSX } from "preact";
import { timelineAddress } from "../../../model/views/addresses.ts";
import RunView, { type RunViewProps } from "../../../islands/run_view.tsx";
import { traceTitle } from "../../../model/trace/title.ts";
import { type Handlers, HttpError, type PageProps } from "../../../server/http/route.ts";
import { headingOf } from "../../../server/viewer/heading_data.ts";
import { chooseRun, openTrace } from "../../../server/viewer/open_run.ts";
import { runViewProps } from "../../../server/viewer/run_view_props.ts";

interface Data {
  title: string;
  view: RunViewProps;
}

export const handler: Handlers<Data> = {
  async GET({ params: { traceId }, state: { store }, url: { searchParams } }) {
    const found = await openTrace(store, traceId);
    const run = await chooseRun(store, found, searchParams);
    if (!run && searchParams.get("run")) throw new HttpError(404, "The trace has no such run.");
    if (!run) {
      return new Response(null, { status: 302, headers: { location: timelineAddress(traceId) } });
    }
    const heading = await headingOf(store, found);
    const view = await runViewProps({ ...found, run, heading }, searchParams);
    return { data: { title: traceTitle(found.summary), view } };
  },
};

export default function GraphPage({ data }: PageProps<Data>): JSX.Element {
  return (
    <main id="main" class="workspace">
      <RunView {...data.view} />
    </main>
  );
}
