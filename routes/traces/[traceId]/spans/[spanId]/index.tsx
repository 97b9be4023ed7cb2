import type { VNode } from "preact";
import { SearchMatch } from "../../../../../components/search/match.tsx";
import type { Details } from "../../../../../components/span/details.ts";
import { type Heading, TraceHeading } from "../../../../../components/trace/heading.tsx";
import SpanDetails from "../../../../../islands/span_details.tsx";
import type { Excerpt } from "../../../../../model/search/hit.ts";
import { clip } from "../../../../../model/text/format.ts";
import type { Handlers, PageProps } from "../../../../../server/http/route.ts";
import { headingOf } from "../../../../../server/viewer/heading_data.ts";
import { linkedMatch } from "../../../../../server/viewer/linked_match.ts";
import { openSpan } from "../../../../../server/viewer/open_span.ts";

interface Data {
  heading: Heading;
  details: Details;
  match: Excerpt | null;
}

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const { found, details } = await openSpan(ctx);
    const heading = await headingOf(ctx.state.store, found);
    const match = await linkedMatch(found, details.spanId, ctx.url);
    ctx.state.title = clip(details.name);
    return { data: { heading, details, match } };
  },
};

export default function SpanPage({ data: { heading, details, match } }: PageProps<Data>): VNode {
  return (
    <main id="main" class="span-page">
      <TraceHeading {...heading} />
      {match && <SearchMatch {...match} />}
      <SpanDetails details={details} notes={heading.notes} />
    </main>
  );
}
