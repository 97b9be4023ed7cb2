import type { VNode } from "preact";
import type { Details } from "../../../../../components/span/details.ts";
import { type Heading, TraceHeading } from "../../../../../components/trace/heading.tsx";
import SpanDetails from "../../../../../islands/span_details.tsx";
import { clip } from "../../../../../model/text/format.ts";
import type { Handlers, PageProps } from "../../../../../server/http/route.ts";
import { headingOf } from "../../../../../server/viewer/heading_data.ts";
import { openSpan } from "../../../../../server/viewer/open_span.ts";

interface Data {
  title: string;
  heading: Heading;
  details: Details;
}

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const { found, details } = await openSpan(ctx);
    const heading = await headingOf(ctx.state.store, found);
    return { data: { title: clip(details.name), heading, details } };
  },
};

export default function SpanPage({ data: { heading, details } }: PageProps<Data>): VNode {
  return (
    <main id="main" class="span-page">
      <TraceHeading {...heading} />
      <SpanDetails details={details} notes={heading.notes} />
    </main>
  );
}
