import type { VNode } from "preact";
import type { SpanType } from "../model/conventions/convention.ts";
import { type Status, statusText } from "../model/trace/summary.ts";
import { Icon } from "./icons.tsx";

/** Each status has a shape of its own, so that colour never carries the meaning alone. */
export function StatusIcon({ status }: { status: Status }): VNode {
  return <Icon name={status} class="status-icon" data-status={status} />;
}

/** A status as its icon and its word, plain or in a badge. */
export function StatusLabel({ status, badge }: { status: Status; badge?: boolean }): VNode {
  return (
    <span class={badge ? "badge" : "status"} data-status={status}>
      <StatusIcon status={status} />
      <span>{statusText(status)}</span>
    </span>
  );
}

export function TypeIcon({ type }: { type: SpanType }): VNode {
  return <Icon name={type} class="type-icon" data-type={type} />;
}

/** A run's labels, such as "resumed: yes" or "stalled". */
export function Labels({ labels }: { labels: readonly string[] }): VNode {
  return (
    <>
      {labels.map((label) => (
        <span key={label} class="badge run-label" title={label}>
          <span class="truncate">{label}</span>
        </span>
      ))}
    </>
  );
}
