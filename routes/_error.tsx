import type { VNode } from "preact";
import { Icon } from "../components/icons.tsx";
import type { ErrorProps } from "../server/http/route.ts";

function headingOf(status: number): string {
  if (status === 404) return "Not found";
  return status < 500 ? "This request cannot be answered" : "Something went wrong";
}

export default function ErrorPage({ error: { status, message }, url }: ErrorProps): VNode {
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
