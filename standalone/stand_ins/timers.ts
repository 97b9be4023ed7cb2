/** A rest for `Pacer`. A hidden tab's timers run once a second, and its messages at once. */
export function setTimeout(_milliseconds: 0): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => port1.onmessage = resolve).finally(() => port1.close());
}
