import type { VNode } from "preact";
import { Icon } from "./icons.tsx";

export function DeletedNotice({ what }: { what: "trace" | "thread" }): VNode {
  return (
    <p class="callout deleted-notice" data-status="paused" role="alert">
      <Icon name="trash" />
      <span>
        This {what} has been deleted. <a class="link" href="/">All traces</a>
      </span>
    </p>
  );
}
