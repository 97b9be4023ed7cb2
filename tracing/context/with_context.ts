import { context } from "@opentelemetry/api";
import { ensureContextManager } from "./context_manager.ts";
import { runIn } from "../observe/observe.ts";
import { checkOptionNames } from "../options.ts";
import { inSession } from "./session.ts";
import { checkTraceListener, type TraceListener, withTraceListener } from "./current_trace.ts";
import { withLabels } from "./labels.ts";

/** The labels that {@link withContext} sets. An option that is left out keeps its value. */
export interface ContextOptions {
  /** The conversation that the work belongs to, as `withSession` sets it. */
  session?: string;
  /** The application's id of the user. */
  user?: string | number;
  /** Added to the tags of an enclosing call. */
  tags?: readonly string[];
  /** Merged, key by key, over the metadata of an enclosing call. */
  metadata?: Record<string, unknown>;
  /** Gets the id and the address of each trace that the work starts or joins. */
  onTrace?: TraceListener;
}

const OPTION_NAMES = ["session", "user", "tags", "metadata", "onTrace"];
const OPTION_HINTS = { sessionId: "session", threadId: "session", userId: "user" };

/**
 * Runs `work`, and labels all the spans that it starts. It starts no span itself, and concurrent
 * calls do not mix.
 *
 * @example
 * ```ts
 * const answer = await withContext(
 *   { session: chat.id, user: user.id, tags: ["beta"], metadata: { plan: "pro" } },
 *   () => agent.invoke({ messages }),
 * );
 * ```
 */
export function withContext<T>(options: ContextOptions, work: () => T): T {
  check(options, work);
  ensureContextManager();
  const { session, user, tags, metadata, onTrace } = options;
  const labels = { user: user == null ? undefined : String(user), tags: tags?.slice(), metadata };
  const labelled = withTraceListener(withLabels(context.active(), labels), onTrace);
  const active = session == null ? labelled : inSession(labelled, session);
  return runIn(active, work);
}

function check(options: ContextOptions, work: unknown): void {
  const refuse = (cause: string): never => {
    throw new TypeError(`Cannot run withContext(): ${cause}`);
  };
  if (typeof options !== "object" || !options || typeof work !== "function") {
    refuse("pass an object and a function, as in withContext({ user }, work)");
  }
  checkOptionNames("withContext()", options, OPTION_NAMES, OPTION_HINTS);
  const { user, tags, metadata, onTrace } = options;
  if (user != null && typeof user !== "string" && typeof user !== "number") {
    refuse(`user must be a string or a number, not ${typeof user}`);
  }
  if (tags != null && !(Array.isArray(tags) && tags.every((tag) => typeof tag === "string"))) {
    refuse("tags must be a list of strings");
  }
  if (metadata != null && (typeof metadata !== "object" || Symbol.iterator in metadata)) {
    refuse("metadata must be an object with named values");
  }
  checkTraceListener(onTrace);
}
