import type { VNode } from "preact";
import { TraceHeader } from "../../../../../components/trace_header.tsx";
import SpanDetails from "../../../../../islands/span_details.tsx";
import { clip } from "../../../../../model/format.ts";
import type { Handlers, PageProps } from "../../../../../server/http/route.ts";
import { type OpenSpan, openSpan } from "../../../../../server/viewer/open_span.ts";

type Data = OpenSpan & { title: string };

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const opened = await openSpan(ctx);
    return { data: { ...opened, title: clip(opened.details.name) } };
  },
};

export default function SpanPage({ data }: PageProps<Data>): VNode {
  return (
    <main id="main" class="span-page">
      <TraceHeader summary={data.summary} spans={data.spans} />
      <SpanDetails details={data.details} />
    </main>
  );
}
