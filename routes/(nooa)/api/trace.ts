import { integerParam } from "../../../server/http/params.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { requiredParam, sessionTraces } from "../../../server/nooa/request.ts";
import { sessionPage } from "../../../server/nooa/session_page.ts";

const ALL = 2 ** 31;

export const handler: Handlers = {
  async GET(ctx) {
    const session = requiredParam(ctx.url, "session_id");
    const range = {
      offset: integerParam(ctx.url, "offset", { fallback: 0, min: 0, max: ALL }),
      limit: integerParam(ctx.url, "limit", { fallback: ALL, min: 1, max: ALL }),
    };
    const page = sessionPage(ctx.state.store, session, await sessionTraces(ctx, session), range);
    return new Response(ReadableStream.from(page).pipeThrough(new TextEncoderStream()), {
      headers: { "content-type": "application/json" },
    });
  },
};
