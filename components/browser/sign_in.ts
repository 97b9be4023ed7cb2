// What a page does when its sign-in ends: it takes its traces off the screen, and asks for the token.
import { signal } from "@preact/signals";
import { withBase, withoutBase } from "../../model/views/site.ts";
import { forgetAll } from "./session_storage.ts";

/** Servers under different sub-paths share an origin. */
const openChannel = (): BroadcastChannel => new BroadcastChannel(withBase("/sign-out"));

/** Set while the page leaves for the sign-in form, which nothing may hold up. */
export const isSignedOut = signal(false);

/** For a sign-in that the server has refused. The tab keeps its drafts, and comes back here. */
export function leaveSignedOut(): void {
  const next = withoutBase(location.pathname) + location.search;
  leave(`/sign-in?signed-out&${new URLSearchParams({ next })}`);
}

/** For the reader's own sign-out, once the server has taken it. */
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
  // Some browsers keep even a `no-store` page alive for Back, where it hears of no sign-out.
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
