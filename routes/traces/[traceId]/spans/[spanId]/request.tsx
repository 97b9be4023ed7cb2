import type { VNode } from "preact";
import { CallPage } from "../../../../../components/rerun/call_page.tsx";
import { Listing } from "../../../../../components/rerun/listing.tsx";
import type { Heading } from "../../../../../components/trace/heading.tsx";
import type { FormatName } from "../../../../../model/wire/call.ts";
import { curlCommand, requestJson } from "../../../../../model/wire/curl.ts";
import { FORMATS } from "../../../../../model/wire/formats.ts";
import type { Handlers, PageProps } from "../../../../../server/http/route.ts";
import { openCall, type RecordedCall } from "../../../../../server/rerun/recorded_call.ts";
import { headingOf } from "../../../../../server/viewer/heading_data.ts";

const TITLE = "Copy as request";

interface Data {
  heading: Heading;
  call: RecordedCall;
}

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const { found, call } = await openCall(ctx);
    const heading = await headingOf(ctx.state.store, found);
    ctx.state.title = TITLE;
    return { data: { heading, call } };
  },
};

export default function RequestPage({ data, url }: PageProps<Data>): VNode {
  const named = url.searchParams.get("api") ?? "";
  const format = FORMATS[Object.hasOwn(FORMATS, named) ? named as FormatName : data.call.format];
  const { request } = data.call;
  return (
    <CallPage {...data} title={TITLE}>
      <nav class="tabs" aria-label="APIs">
        {Object.values(FORMATS).map(({ name, title }) => (
          <a
            key={name}
            href={`${url.pathname}?api=${name}`}
            aria-current={name === format.name ? "page" : undefined}
          >
            {title}
          </a>
        ))}
      </nav>
      <div class="side-by-side">
        <Listing id="curl" name="the curl command" text={curlCommand(format, request)}>
          <h3>curl</h3>
        </Listing>
        <Listing id="json" name="the JSON" text={requestJson(format, request)}>
          <h3>JSON</h3>
        </Listing>
      </div>
    </CallPage>
  );
}
