/** By event name. Each gets the event's parsed data. */
export type Listeners = Record<string, (data: never) => void>;

const RETRY_MS = 2000;

/**
 * Listens to an `eventStream` from the store version `after`, until its `end` or `idle` event or a
 * call of the returned function. A browser allows six connections to a server, so a hidden tab gives
 * its own up, and catches up when it is shown again.
 *
 * @example
 * ```ts ignore
 * useEffect(() => follow("/live", version, { traces: (data: Rows) => show(data) }), []);
 * ```
 */
export function follow(path: string, after: number | string, listeners: Listeners): () => void {
  const url = new URL(path, location.href);
  url.searchParams.set("after", String(after));
  let source: EventSource | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;

  function disconnect(): void {
    clearTimeout(retry);
    source?.close();
  }

  function stop(): void {
    disconnect();
    document.removeEventListener("visibilitychange", connect);
  }

  function connect(): void {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(url);
    for (const name of new Set([...Object.keys(listeners), "end", "idle"])) {
      source.addEventListener(name, ({ data, lastEventId }) => {
        url.searchParams.set("after", lastEventId);
        if (name === "end" || name === "idle") stop();
        listeners[name]?.(JSON.parse(data) as never);
      });
    }
    // The browser reconnects after a dropped connection, but not after an answer such as a 502.
    source.onerror = (): void => {
      if (source!.readyState === EventSource.CLOSED) retry = setTimeout(connect, RETRY_MS);
    };
  }

  document.addEventListener("visibilitychange", connect);
  connect();
  return stop;
}
