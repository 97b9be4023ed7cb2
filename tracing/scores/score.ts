import { context, type TracerProvider } from "@opentelemetry/api";
import { labelsIn } from "../context/labels.ts";
import { checkOptionNames } from "../options.ts";
import { RecentMap } from "../recent_map.ts";
import { getSession } from "../context/session.ts";
import { guarded } from "../warn.ts";
import { MAX_WORD, type QueuedScore } from "./carrier.ts";
import { processorsFor } from "./destinations.ts";

/** What {@link score} says of a trace. */
export interface ScoreOptions {
  /** What is being judged, such as `"thumbs"`. */
  name: string;
  /** A number, `true` or `false` for 1 or 0, or a label such as `"off topic"`. */
  value: number | boolean | string;
  comment?: string;
  /** Who judged. Default: the user of `withContext`. */
  user?: string | number;
  /** The span that is judged. Default: the whole trace. */
  spanId?: string;
  /** Default: the one that recorded the trace in this process, else all of this library's. */
  tracerProvider?: TracerProvider;
}

const OPTION_NAMES = ["name", "value", "comment", "user", "spanId", "tracerProvider"];
const OPTION_HINTS = { score: "value", key: "name", userId: "user", author: "user" };

/** When each of the latest votes was cast. */
const castAt = new RecentMap<string, number>(10_000);

/**
 * Scores a trace, and replaces that user's earlier score of the same name. The score is queued and
 * sent as spans are, so the trace need not have arrived. Without a `traceId`, which is what
 * `currentTrace()` gives when tracing is off, nothing is sent.
 *
 * @throws {TypeError} for a score that no server would take.
 * @example
 * ```ts
 * score(traceId, { name: "thumbs", value: 0, comment: "Wrong order", user: "u-17" });
 * ```
 */
export function score(traceId: string | undefined, options: ScoreOptions): void {
  check(traceId, options);
  if (traceId === undefined) return;
  const { name, value, comment, spanId, user = labelsIn(context.active()).user } = options;
  const vote = {
    traceId: traceId.toLowerCase(),
    spanId: spanId?.toLowerCase(),
    name: name.trim(),
    user: user == null ? undefined : String(user),
  };
  // The server keeps the vote with the latest time, so two in one millisecond must not tie.
  const key = JSON.stringify(vote);
  const time = Math.max(Date.now(), (castAt.get(key) ?? 0) + 1);
  castAt.set(key, time);
  const queued: QueuedScore = {
    ...vote,
    value,
    comment: comment ?? undefined,
    createdAt: new Date(time).toISOString(),
    session: getSession(),
  };
  const processors = processorsFor(vote.traceId, options.tracerProvider);
  guarded("queue a score", () => processors.forEach((processor) => processor.addScore(queued)));
}

function check(traceId: unknown, options: ScoreOptions): void {
  const refuse = (cause: string): never => {
    throw new TypeError(`Cannot send the score: ${cause}`);
  };
  const isHex = (id: unknown, digits: number): boolean =>
    typeof id === "string" && id.length === digits && /^[\da-f]+$/i.test(id);
  const isWord = (text: unknown): boolean =>
    typeof text === "string" && text.trim() !== "" && text.length <= MAX_WORD;
  if (traceId !== undefined && !isHex(traceId, 32)) {
    refuse("the first argument must be a trace id of 32 hex digits, as currentTrace() gives");
  }
  checkOptionNames("score()", options, OPTION_NAMES, OPTION_HINTS);
  const { name, value, comment, user, spanId } = options;
  if (!isWord(name)) refuse(`name must be a text of 1 to ${MAX_WORD} characters`);
  if (!Number.isFinite(value) && typeof value !== "boolean" && !isWord(value)) {
    refuse(`value must be a finite number, a boolean or a label of 1 to ${MAX_WORD} characters`);
  }
  if (comment != null && typeof comment !== "string") {
    refuse(`comment must be a string, not ${typeof comment}`);
  }
  if (user != null && typeof user !== "string" && typeof user !== "number") {
    refuse(`user must be a string or a number, not ${typeof user}`);
  }
  if (spanId != null && !isHex(spanId, 16)) refuse("spanId must have 16 hex digits");
}
