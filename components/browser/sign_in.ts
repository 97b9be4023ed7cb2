// What a page does when its sign-in ends: it takes its traces off the screen, and asks for the token.
import { signal } from "@preact/signals";
import { withBase, withoutBase } from "../../model/views/site.ts";
import { forgetAll } from "./session_storage.ts";

/**
 * The channel's name has the base path in it, because servers under different sub-paths share an
 * origin.
 */
const openChannel = (): BroadcastChannel => new BroadcastChannel(withBase("/sign-out"));

/**
 * True while the page navigates to the sign-in form, which no "leave this page?" prompt may block.
 */
export const isSignedOut = signal(false);

/**
 * Call this when the server has refused the sign-in. The tab keeps its drafts, and returns here
 * after signing in.
 */
export function leaveSignedOut(): void {
  const next = withoutBase(location.pathname) + location.search;
  leave(`/sign-in?signed-out&${new URLSearchParams({ next })}`);
}

/** Call this after the server has accepted the reader's own sign-out. */
export function signOutEveryWindow(): void {
  openChannel().postMessage(null);
  forgetAll();
  leave("/sign-in");
}

export function watchForSignOut(): void {
  openChannel().onmessage = (): void => {
    forgetAll();
    leaveSignedOut();
  };
  // Some browsers keep even a `no-store` page in their back-forward cache, where it misses the
  // sign-out message.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    document.body.replaceChildren();
    location.reload();
  });
}

function leave(address: string): void {
  if (isSignedOut.value) return;
  isSignedOut.value = true;
  document.body.replaceChildren("Signed out");
  location.replace(withBase(address));
}
