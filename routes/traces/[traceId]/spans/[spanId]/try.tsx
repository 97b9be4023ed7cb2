import type { VNode } from "preact";
import { CallPage } from "../../../../../components/rerun/call_page.tsx";
import type { Heading } from "../../../../../components/trace/heading.tsx";
import TryCall from "../../../../../islands/try_call.tsx";
import { FORMATS } from "../../../../../model/wire/formats.ts";
import { PROVIDERS } from "../../../../../model/wire/providers.ts";
import { requireFullAccess } from "../../../../../server/http/guards.ts";
import { type Handlers, HttpError, type PageProps } from "../../../../../server/http/route.ts";
import { withJson } from "../../../../../server/ingest/json_body.ts";
import { parseAttempt, sendAttempt } from "../../../../../server/rerun/attempt.ts";
import { openCall, type RecordedCall } from "../../../../../server/rerun/recorded_call.ts";
import { headingOf } from "../../../../../server/viewer/heading_data.ts";
import { spanOf } from "../../../../../server/viewer/open_run.ts";

const TITLE = "Try";

interface Data {
  heading: Heading;
  call: RecordedCall;
}

export const handler: Handlers<Data> = {
  async GET(ctx) {
    requireFullAccess(ctx);
    const { found, call } = await openCall(ctx);
    ctx.state.title = TITLE;
    return { data: { heading: await headingOf(ctx.state.store, found), call } };
  },

  async POST(ctx) {
    const { providers, stopping: signal } = ctx.state;
    if (providers.length === 0) {
      throw new HttpError(403, "Try is off. Start the server with --try.");
    }
    const attempt = await withJson(ctx.req, (value) => Promise.resolve(parseAttempt(value)));
    const { found, call } = await openCall(ctx);
    const span = spanOf(found, call.spanId);
    return sendAttempt(attempt, { providers, span, recordedFormat: call.format, signal });
  },
};

export default function TryPage({ data, url, state }: PageProps<Data>): VNode {
  const { request, answer, format } = data.call;
  const recorded = FORMATS[format].provider;
  // The page learns the providers' names, and never their addresses or keys.
  const providers = state.providers.map(({ name }) => ({ name, title: PROVIDERS[name].title }))
    .sort((a, b) => Number(b.name === recorded) - Number(a.name === recorded));
  return (
    <CallPage {...data} title={TITLE}>
      {providers.length > 0
        ? (
          <TryCall
            address={url.pathname}
            providers={providers}
            request={request}
            recorded={answer}
          />
        )
        : (
          <div class="empty">
            <h3>Try is off</h3>
            <p>
              It sends this call to a real model, which costs money. To turn it on, name a provider
              when you start the server:
            </p>
            <pre class="code">{`${PROVIDERS[recorded].keyVariables[0]}=… nodeartifact serve --try ${recorded}`}</pre>
          </div>
        )}
    </CallPage>
  );
}
