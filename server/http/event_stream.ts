import { setTimeout as delay } from "node:timers/promises";
import type { Changes } from "../store/store.ts";
import { canRead } from "./access.ts";
import type { Context } from "./route.ts";

export interface ServerEvent {
  name: string;
  /** This is sent as JSON. It must not be changed afterwards, because its JSON text is cached. */
  data: unknown;
}

export interface StreamTiming {
  quietMs: number;
  heartbeatMs: number;
}

/**
 * Returns the events for a change to these traces. Null means that any trace may have changed. It
 * returns no events if the change does not concern this stream.
 */
export type ReadEvents = (
  traceIds: ReadonlySet<string> | null,
) => Promise<ServerEvent[]> | ServerEvent[];

type StreamContext = Pick<Context, "req" | "url" | "state">;

const TIMING: StreamTiming = { quietMs: 600_000, heartbeatMs: 10_000 };
const MIN_PAUSE_MS = 30;

/**
 * Answers with server-sent events that follow the store. The stream starts after the version in
 * `Last-Event-ID` or `?after=`, or else with the current state. It closes after an event named
 * `end`, and with an `idle` event after ten minutes of silence. It also closes when the reader's
 * sign-in has ended or the database is unavailable, and the answer to the next request says which.
 * The browser's side is `follow` in components/browser/follow.ts.
 *
 * @example
 * ```ts ignore
 * GET: (ctx) => eventStream(ctx, (traceIds) => [{ name: "traces", data: { count: traceIds?.size } }])
 * ```
 */
export async function eventStream(
  { req, url, state }: StreamContext,
  read: ReadEvents,
  { quietMs, heartbeatMs }: StreamTiming = TIMING,
): Promise<Response> {
  const headers = {
    "content-type": "text/event-stream",
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
  };
  // Nobody would read or cancel the body.
  if (req.method === "HEAD") return new Response(null, { headers });

  const resumeFrom = req.headers.get("last-event-id") ?? url.searchParams.get("after") ?? "";
  const resumes = /^\d{1,15}$/.test(resumeFrom);
  // The version is read even when it is not needed, so that no stream opens while the database is
  // unavailable.
  const version = await state.store.getVersion();
  const after = resumes ? Number(resumeFrom) : version;
  const done = new AbortController();
  const changes = (async function* (): AsyncGenerator<Changes> {
    if (!resumes) yield { version: after, traceIds: null };
    yield* state.store.watchChanges(after, done.signal);
  })();
  let output: ReadableStreamDefaultController<Uint8Array>;
  let resumeAt = 0;

  const idle = (): void => close(format({ name: "idle", data: { seconds: quietMs / 1000 } }));
  let quiet = setTimeout(idle, quietMs);
  const heartbeat = setInterval(() => sendHeartbeat().catch(() => close()), heartbeatMs);

  async function isAllowed(): Promise<boolean> {
    return canRead(await state.access.rightOf(req, state.store));
  }

  /**
   * The heartbeat is an event and not a comment, because `EventSource` does not show comments to a
   * page.
   */
  async function sendHeartbeat(): Promise<void> {
    const [allowed] = await Promise.all([isAllowed(), state.store.getVersion()]);
    if (!allowed) return close();
    if (!done.signal.aborted && output.desiredSize! > 0) send("event: heartbeat\ndata: {}\n\n");
  }

  function send(text: string): void {
    output.enqueue(new TextEncoder().encode(text));
  }

  function release(): void {
    clearTimeout(quiet);
    clearInterval(heartbeat);
    done.abort();
    changes.return(undefined).catch(() => {});
  }

  function close(lastEvent?: string): void {
    if (done.signal.aborted) return;
    release();
    if (lastEvent) send(lastEvent);
    output.close();
  }

  async function sendNextChange(): Promise<void> {
    while (!done.signal.aborted) {
      const pause = resumeAt - performance.now();
      if (pause > 0) await delay(pause, undefined, { signal: done.signal });
      const change = await changes.next();
      if (change.done) return close();
      const began = performance.now();
      const events = await read(change.value.traceIds);
      if (events.length === 0) continue;
      if (!await isAllowed() || done.signal.aborted) return close();

      // The pause merges a burst of changes into few events, and limits a costly stream to a third
      // of the server's time.
      resumeAt = performance.now() + Math.max(MIN_PAUSE_MS, 2 * (performance.now() - began));
      clearTimeout(quiet);
      quiet = setTimeout(idle, quietMs);
      const text = events.map((event) => `id: ${change.value.version}\n${format(event)}`).join("");
      return events.some(({ name }) => name === "end") ? close(text) : send(text);
    }
  }

  const body = new ReadableStream<Uint8Array>({
    start(controller): void {
      output = controller;
      send("retry: 1000\n\n");
      state.stopping.addEventListener("abort", () => close(), { signal: done.signal });
      if (state.stopping.aborted) close();
    },
    // The store is read only when the client has taken the last event, so nothing piles up.
    pull: () =>
      sendNextChange().catch((error) => {
        if (!done.signal.aborted) console.error(error);
        close();
      }),
    cancel: release,
  });
  return new Response(body, { headers });
}

/** Every open list is sent the same object, so its JSON text is made only once. */
const written = new WeakMap<object, string>();

function format({ name, data }: ServerEvent): string {
  const key = Object(data);
  if (!written.has(key)) written.set(key, JSON.stringify(data));
  return `event: ${name}\ndata: ${written.get(key)}\n\n`;
}
