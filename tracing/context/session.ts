import { type Context, context, createContextKey } from "@opentelemetry/api";
import { randomUUID } from "node:crypto";
import { ensureContextManager } from "./context_manager.ts";

const SESSION = createContextKey("nodeartifact session");
const THREAD = createContextKey("nodeartifact thread");

let processSession: string | undefined;
let generatedSession: string | undefined;

/**
 * Names the session of all later spans in this process; `undefined` returns to the default.
 * It may be called before tracing starts. A server uses {@link withSession} instead.
 *
 * @example
 * ```ts
 * setSession("eval-run-7");
 * ```
 */
export function setSession(id: string | undefined): void {
  processSession = id === undefined ? undefined : checked(id);
}

/**
 * The session that a span started here would belong to: that of {@link withSession}, else of
 * {@link setSession}, else the running graph's thread id, else an id made up for this process.
 *
 * @example
 * ```ts
 * console.log(`traces/${getSession()}.jsonl`);
 * ```
 */
export function getSession(): string {
  return chosenSession(context.active()) ?? defaultSession();
}

/**
 * Runs `work`, and all that it starts, in a session of its own. Concurrent calls do not mix.
 *
 * @example
 * ```ts
 * const answer = await withSession(request.userId, () => agent.answer(request.text));
 * ```
 */
export function withSession<T>(id: string, work: () => T): T {
  ensureContextManager();
  return context.with(inSession(context.active(), id), work);
}

/** A context whose spans belong to the session `id`. */
export function inSession(active: Context, id: string): Context {
  return active.setValue(SESSION, checked(id));
}

/** The session that the user or a graph's thread gave, if any. */
export function chosenSession(active: Context): string | undefined {
  return active.getValue(SESSION) as string ?? processSession ?? active.getValue(THREAD) as string;
}

/** Makes a thread the session. The outermost thread wins, which keeps a trace in one session. */
export function withThread(active: Context, threadId: string | undefined): Context {
  return threadId && !active.getValue(THREAD) ? active.setValue(THREAD, threadId) : active;
}

/** `YYYYMMDD_HHMMSS_<8 hex>`, made once. */
export function defaultSession(): string {
  return generatedSession ??= `${
    new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "_")
  }_${randomUUID().slice(0, 8)}`;
}

function checked(id: string): string {
  if (typeof id === "string" && id !== "") return id;
  throw new TypeError(
    `Cannot set the session: its id must be a non-empty string, not ${
      id === "" ? '""' : typeof id
    }`,
  );
}
