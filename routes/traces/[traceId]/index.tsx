import type { JSX } from "preact";
import { timelineAddress } from "../../../components/addresses.ts";
import { TraceHeader } from "../../../components/trace_header.tsx";
import RunView, { type RunViewProps } from "../../../islands/run_view.tsx";
import type { Span } from "../../../model/span.ts";
import type { Summary } from "../../../model/summary.ts";
import { type Handlers, HttpError, type PageProps } from "../../../server/http/route.ts";
import { chooseRun, openTrace } from "../../../server/viewer/open_run.ts";
import { runViewProps } from "../../../server/viewer/run_view_props.ts";

interface Data {
  title: string;
  summary: Summary;
  spans: Span[];
  view: RunViewProps;
}

export const handler: Handlers<Data> = {
  async GET({ params: { traceId }, state: { store }, url: { searchParams } }) {
    const version = await store.getVersion();
    const found = await openTrace(store, traceId);
    const run = await chooseRun(store, found, searchParams);
    if (!run && searchParams.get("run")) throw new HttpError(404, "The trace has no such run.");
    if (!run) {
      return new Response(null, { status: 302, headers: { location: timelineAddress(traceId) } });
    }
    const { summary, trace: { spans } } = found;
    const view = runViewProps({ ...found, run, version }, searchParams);
    return { data: { title: summary.input ?? summary.name, summary, spans, view } };
  },
};

export default function GraphPage({ data: { summary, spans, view } }: PageProps<Data>): JSX.Element {
  return (
    <main id="main" class="workspace">
      <TraceHeader summary={summary} spans={spans} tab="graph" />
      <div class="run-frame">
        <RunView {...view} />
      </div>
    </main>
  );
}
