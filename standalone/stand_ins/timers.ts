/**
 * The pause that `Pacer` takes. It uses a message, because a hidden tab's timers run only once a
 * second.
 */
export function setTimeout(_milliseconds: 0): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => port1.onmessage = resolve).finally(() => port1.close());
}
