// How the page stands with the server. Only the browser writes it, so the server, whose requests
// all share this module, always draws a page that is connected.
import { computed, signal } from "@preact/signals";

/** How many of the page's event streams are cut off. */
export const lostStreams = signal(0);

/** The page may be out of date. */
export const isReconnecting = computed(() => lostStreams.value > 0);
