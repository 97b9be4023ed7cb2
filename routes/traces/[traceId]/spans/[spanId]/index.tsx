import type { VNode } from "preact";
import type { Details } from "../../../../../components/span/details.ts";
import { TraceHeader } from "../../../../../components/trace_header.tsx";
import SpanDetails from "../../../../../islands/span_details.tsx";
import { clip } from "../../../../../model/format.ts";
import { spanParam } from "../../../../../server/http/params.ts";
import type { Handlers, PageProps } from "../../../../../server/http/route.ts";
import type { Trace } from "../../../../../server/store/store.ts";
import { describeSpan } from "../../../../../server/viewer/span_details.ts";
import { viewedTrace } from "../../../../../server/viewer/viewed_trace.ts";

interface Data {
  title: string;
  trace: Trace;
  details: Details;
}

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const trace = await viewedTrace(ctx);
    const { details } = describeSpan(spanParam(ctx, trace), trace.spans);
    return { data: { title: clip(details.name), trace, details } };
  },
};

export default function SpanPage({ data: { trace, details } }: PageProps<Data>): VNode {
  return (
    <main id="main" class="span-page">
      <TraceHeader summary={trace.summary} spans={trace.spans} />
      <SpanDetails details={details} />
    </main>
  );
}
