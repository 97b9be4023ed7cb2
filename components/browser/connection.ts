// The state of the page's connection to the server. Only the browser writes it, so the server,
// whose requests all share this module, always renders a connected page.
import { computed, signal } from "@preact/signals";

/** How many of the page's event streams are cut off. */
export const lostStreams = signal(0);

/** While this is true, the page may be out of date. */
export const isReconnecting = computed(() => lostStreams.value > 0);
