import type { VNode } from "preact";
import { compareAddress } from "../components/compare/address.ts";
import { SharePage, type SharePageProps } from "../components/share/share_page.tsx";
import { maskLines, type Part, type ShareRequest } from "../model/share/request.ts";
import { threadAddress } from "../model/views/addresses.ts";
import { FORM_PAGE_HEADERS } from "../server/http/guards.ts";
import {
  type Context,
  type Handlers,
  HttpError,
  type PageProps,
  type PageResult,
} from "../server/http/route.ts";
import { withBody } from "../server/ingest/body.ts";
import { fileResponse, share } from "../server/share/share.ts";

async function respond(
  { req, url: { search, searchParams: query }, state }: Context,
  form: URLSearchParams,
): Promise<Response | PageResult<SharePageProps>> {
  const request: ShareRequest = {
    traces: ["trace", "a", "b"].flatMap((name) => query.getAll(name)),
    thread: query.get("thread") ?? undefined,
    leaveOut: form.getAll("leaveOut") as Part[],
    masks: [...new Set(maskLines(form.get("masks") ?? ""))],
  };
  const { traces: [a, b], thread } = request;
  const back = thread !== undefined
    ? threadAddress(thread)
    : b
    ? compareAddress({ a, b })
    : `/traces/${encodeURIComponent(a)}`;
  state.title = "Share";
  const data = { request, action: `/share${search}`, back };
  try {
    const file = await share(state, request, req.signal);
    if (form.has("do")) return await fileResponse(state, file, form.get("do") === "preview");
    return { data: { ...data, file }, headers: FORM_PAGE_HEADERS };
  } catch (error) {
    // The form is shown again, so that the user can correct what they typed.
    if (!(error instanceof HttpError && error.status === 400 && (a || thread))) throw error;
    return { data: { ...data, problem: error.message }, status: 400, headers: FORM_PAGE_HEADERS };
  }
}

export const handler: Handlers<SharePageProps> = {
  GET: (ctx) => respond(ctx, new URLSearchParams()),
  POST: async (ctx) =>
    respond(
      ctx,
      await withBody(ctx.req, (body) => Promise.resolve(new URLSearchParams(`${body}`))),
    ),
};

export default function Share({ data }: PageProps<SharePageProps>): VNode {
  return <SharePage {...data} />;
}
