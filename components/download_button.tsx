import type { VNode } from "preact";
import { Icon } from "./icons.tsx";

export type Downloadable = { trace: string } | { thread: string } | { q: string };

/**
 * A link that saves a trace, a thread or what a search finds as OTLP JSON Lines.
 *
 * @example
 * <DownloadButton trace={traceId} />
 */
export function DownloadButton(props: Downloadable): VNode {
  const what = "trace" in props
    ? "this trace"
    : "thread" in props
    ? "this thread"
    : props.q.trim()
    ? "every trace that this search finds"
    : "every trace";
  return (
    <a
      class="button"
      href={`/api/v1/export?${new URLSearchParams(props)}`}
      download
      title={`Download ${what} as OTLP JSON Lines`}
    >
      <Icon name="download" />Download
    </a>
  );
}
