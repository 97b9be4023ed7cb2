import type { VNode } from "preact";
import { Icon } from "../components/icons.tsx";
import { toHttpError } from "../server/http/errors.ts";
import type { ErrorHandler, HttpError, PageProps } from "../server/http/route.ts";
import { otlpFailure } from "../server/ingest/receiver.ts";

/** Senders get an OTLP status, other programs and scripts get `{ message }`, and readers the page. */
export const handler: ErrorHandler = ({ req, url, state, error: cause }) => {
  const error = toHttpError(cause);
  const { status, headers, message } = error;
  if (url.pathname.startsWith("/v1/")) return otlpFailure(req, error);
  const wantsJson = /^\/(?:api|mcp)(?:\/|$)/.test(url.pathname) ||
    req.headers.get("accept") === "application/json";
  if (wantsJson) return Response.json({ message }, { status, headers });
  state.title = `Error ${status}`;
  return { data: error, status, headers };
};

function headingOf(status: number): string {
  if (status === 404) return "Not found";
  return status < 500 ? "This request cannot be answered" : "Something went wrong";
}

export default function ErrorPage({ data: { status, message }, url }: PageProps<HttpError>): VNode {
  return (
    <main id="main" class="empty">
      <Icon name={status === 404 ? "search" : "warning"} />
      <h1>{headingOf(status)}</h1>
      <p>{message}</p>
      <div class="actions">
        <a class="button primary" href="/">All traces</a>
        {status >= 500 && <a class="button" href={url.search || "?"}>Try again</a>}
      </div>
      <span class="faint mono">HTTP {status}</span>
    </main>
  );
}
