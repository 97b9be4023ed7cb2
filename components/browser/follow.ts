import { lostStreams, request } from "./mod.ts";
import { site, withBase } from "../../model/views/site.ts";

/** Maps event names to listeners. Each listener gets the event's parsed data. */
export type Listeners = Record<string, (data: never) => void>;

const RETRY_MS = 1000;
/** The server sends a heartbeat every ten seconds. A connection can die without being closed. */
const SILENCE_MS = 25_000;

/**
 * Listens to an `eventStream` from the store version `after`, until its `end` event or until the
 * returned function is called. If there is an `idle` listener, it also stops at that event. While
 * it is disconnected, it counts in `lostStreams`. A browser allows only six connections to a
 * server, so a hidden tab closes its stream, and catches up when it is shown again.
 *
 * @example
 * ```ts ignore
 * useEffect(() => follow("/live", version, { traces: (data: Rows) => show(data) }), []);
 * ```
 */
export function follow(path: string, after: number | string, listeners: Listeners): () => void {
  if (site.file) return () => {};
  const url = new URL(withBase(path), location.href);
  url.searchParams.set("after", String(after));
  const following = new AbortController();
  let source: EventSource | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isLost = false;

  function setLost(lost: boolean): void {
    lostStreams.value += Number(lost) - Number(isLost);
    isLost = lost;
  }

  function disconnect(): void {
    clearTimeout(timer);
    source?.close();
  }

  function stop(): void {
    disconnect();
    following.abort();
    setLost(false);
  }

  function reconnect(): void {
    disconnect();
    setLost(true);
    timer = setTimeout(connect, RETRY_MS);
  }

  function expectHeartbeat(): void {
    clearTimeout(timer);
    timer = setTimeout(reconnect, SILENCE_MS);
  }

  function receive({ type, data, lastEventId }: MessageEvent): void {
    expectHeartbeat();
    if (lastEventId) url.searchParams.set("after", lastEventId);
    if (type === "idle" && !listeners.idle) return connect();
    if (type === "end" || type === "idle") stop();
    listeners[type]?.(JSON.parse(data) as never);
  }

  /**
   * An `EventSource` does not expose the status of a refusal, so this asks again. `request` handles
   * a 401.
   */
  async function askWhyRefused(): Promise<void> {
    const { status, headers } = await request(url, { method: "HEAD", signal: following.signal });
    // A proxy may answer 404 too, while the server behind it is down.
    if (status !== 404 || !headers.has("x-nodeartifact") || !listeners.end) return;
    stop();
    listeners.end({} as never);
  }

  function connect(): void {
    disconnect();
    if (document.hidden) return;
    expectHeartbeat();
    source = new EventSource(url);
    for (const name of new Set([...Object.keys(listeners), "end", "idle", "heartbeat"])) {
      source.addEventListener(name, receive);
    }
    source.onopen = (): void => setLost(false);
    source.onerror = (): void => {
      if (source!.readyState === EventSource.CLOSED) askWhyRefused().catch(() => {});
      reconnect();
    };
  }

  document.addEventListener("visibilitychange", connect, { signal: following.signal });
  // A server on this machine still answers when the network is down, so the stream reconnects to
  // find out.
  addEventListener("offline", connect, { signal: following.signal });
  connect();
  return stop;
}
