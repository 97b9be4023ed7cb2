import type { VNode } from "preact";
import { Icon } from "../icons.tsx";

export type Downloadable = { trace: string } | { thread: string } | { q: string };

/**
 * A link that saves a trace, a thread or what a search finds as OTLP JSON Lines.
 *
 * @example
 * <DownloadButton trace={traceId} />
 */
export function DownloadButton(props: Downloadable): VNode {
  return (
    <a
      class="button quiet square"
      href={`/api/v1/export?${new URLSearchParams(props)}`}
      download
      aria-label="Download"
      title={`Download ${describeSelection(props)} as OTLP JSON Lines`}
    >
      <Icon name="download" />
    </a>
  );
}

export function describeSelection(selection: Downloadable): string {
  if ("trace" in selection) return "this trace";
  if ("thread" in selection) return "this thread";
  return selection.q.trim() ? "every trace that this search finds" : "every trace";
}
