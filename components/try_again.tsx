import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { isReconnecting } from "./browser/mod.ts";

/**
 * A retry button for something that failed to load. It also retries by itself when a lost
 * connection is back.
 */
export function TryAgain({ retry }: { retry(): void }): VNode {
  const isLost = isReconnecting.value;
  const wasLost = useRef(isLost);
  useEffect(() => {
    if (wasLost.current && !isLost) retry();
    wasLost.current = isLost;
  }, [isLost]);
  return <button type="button" class="button try-again" onClick={retry}>Try again</button>;
}
