/** It waits for a message, because a hidden tab's timers run only once a second. */
export async function letOthersIn(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  await new Promise((resolve) => port1.onmessage = resolve);
  port1.close();
}

/** A page has no other requests to serve, so its loops need not share a turn. */
export const afterTurn = (callback: () => void): void => queueMicrotask(callback);
