import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { isReconnecting, watchForSignOut } from "../components/browser/mod.ts";
import { Icon } from "../components/icons.tsx";

const WARNING = "This page may be out of date";

/** Shows when the page has lost its connection, and leaves the page when its sign-in has ended. */
export default function Connection({ hasToken }: { hasToken: boolean }): VNode {
  useLayoutEffect(() => void (hasToken && watchForSignOut()), []);
  return (
    <div class="connection" role="status">
      {isReconnecting.value && (
        <span class="badge" data-status="paused" title={WARNING}>
          <Icon name="warning" />Reconnecting<span class="connection-warning">
            {` · ${WARNING}`}
          </span>
        </span>
      )}
    </div>
  );
}
