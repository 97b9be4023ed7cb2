import type { JSX } from "preact";
import { timelineAddress } from "../../../model/views/addresses.ts";
import RunView, { type RunViewProps } from "../../../islands/run_view.tsx";
import { traceTitle } from "../../../model/trace/title.ts";
import { redirectTo } from "../../../server/http/redirect.ts";
import { type Handlers, HttpError, type PageProps } from "../../../server/http/route.ts";
import { headingOf } from "../../../server/viewer/heading_data.ts";
import { chooseRun, openTrace } from "../../../server/viewer/open_run.ts";
import { runViewProps } from "../../../server/viewer/run_view_props.ts";

export const handler: Handlers<RunViewProps> = {
  async GET({ params: { traceId }, state, url: { searchParams } }) {
    const { store } = state;
    const found = await openTrace(store, traceId);
    const run = await chooseRun(store, found, searchParams);
    if (!run && searchParams.get("run")) throw new HttpError(404, "The trace has no such run.");
    if (!run) return redirectTo(timelineAddress(traceId));
    const heading = await headingOf(store, found);
    state.title = traceTitle(found.summary);
    return { data: await runViewProps({ ...found, run, heading }, searchParams) };
  },
};

export default function GraphPage({ data }: PageProps<RunViewProps>): JSX.Element {
  return (
    <main id="main" class="workspace">
      <RunView {...data} />
    </main>
  );
}
