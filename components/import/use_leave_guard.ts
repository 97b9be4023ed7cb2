import { useLayoutEffect } from "preact/hooks";
import { isSignedOut } from "../browser/mod.ts";

/**
 * Keeps the page open while it uploads files, because leaving would stop them. Links open in a new
 * tab, and the browser asks before any other navigation.
 */
export function useLeaveGuard(isSending: boolean): void {
  useLayoutEffect(() => {
    if (!isSending) return;
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("click", openElsewhere, { signal });
    addEventListener("beforeunload", (event) => isSignedOut.value || event.preventDefault(), {
      signal,
    });
    return () => listening.abort();
  }, [isSending]);
}

function openElsewhere(event: MouseEvent): void {
  const link = (event.target as Element).closest<HTMLAnchorElement>(
    "a[href]:not([download], [href^='#'])",
  );
  const { defaultPrevented, ctrlKey, metaKey, shiftKey, altKey } = event;
  if (!link || defaultPrevented || ctrlKey || metaKey || shiftKey || altKey) return;
  event.preventDefault();
  open(link.href, "_blank", "noopener");
}
