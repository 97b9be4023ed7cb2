import type { VNode } from "preact";
import { Icon } from "./icons.tsx";

/** For a page that has stopped following a run which still seems to be going. */
export function IdleNotice(): VNode {
  return (
    <p class="callout idle-notice" role="status">
      <Icon name="info" />
      No span has arrived for ten minutes. Reload the page to check again.
    </p>
  );
}
