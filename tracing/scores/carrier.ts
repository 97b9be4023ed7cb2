// A queued score is wrapped in a span that is never exported, called its carrier. That lets scores
// share the code that batches, retries and flushes spans.
import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import { emptyResource } from "@opentelemetry/resources";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { createHash } from "node:crypto";
import { ATTR } from "../attributes.ts";
import { refreshSecretVariables } from "../secrets/known_values.ts";
import { type Capture, cleanText } from "../values/capture.ts";

/** The server's limits, in characters. */
export const MAX_WORD = 200;
const MAX_COMMENT = 16_000;

/** A score as `POST /v1/scores` takes it. */
export interface SentScore {
  traceId: string;
  spanId?: string;
  name: string;
  value: number | boolean | string;
  comment?: string;
  user?: string;
  createdAt: string;
}

/** The session picks the file that a score is written to. */
export interface QueuedScore extends SentScore {
  session: string;
}

/** Masks a score and wraps it for a queue. Its comment is left out if content is not captured. */
export function toCarrier({ session, ...score }: QueuedScore, capture: Capture): ReadableSpan {
  if (capture.maskSecrets) refreshSecretVariables();
  const { traceId, value, comment, user } = score;
  const clean = (text: string, key: string, limit: number): string => {
    const cleaned = cleanText(text, key, capture);
    return cleaned.length > limit ? `${cleaned.slice(0, limit - 1)}…` : cleaned;
  };
  // A changed id gets a hash, or two users whose ids are masked alike would replace each other's
  // votes.
  const voter = (id: string): string =>
    clean(id, "user.id", MAX_WORD) === id
      ? id
      : `${clean(id, "user.id", MAX_WORD - 5)} ${
        createHash("sha256").update(traceId + id).digest("hex").slice(0, 4)
      }`;
  return {
    name: "score",
    kind: SpanKind.INTERNAL,
    spanContext: () => ({ traceId, spanId: "", traceFlags: 0 }),
    startTime: [0, 0],
    endTime: [0, 0],
    duration: [0, 0],
    ended: true,
    status: { code: SpanStatusCode.UNSET },
    attributes: {
      ...score,
      value: typeof value === "string" ? clean(value, "score.value", MAX_WORD) : value,
      comment: comment && capture.captureContent
        ? clean(comment, "score.comment", MAX_COMMENT)
        : undefined,
      user: user && voter(user),
      [ATTR.session]: session,
    },
    links: [],
    events: [],
    resource: emptyResource(),
    instrumentationScope: { name: "" },
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}

/** The score that a carrier holds. */
export function fromCarrier({ attributes }: ReadableSpan): SentScore {
  const { traceId, spanId, name, value, comment, user, createdAt } = attributes;
  return { traceId, spanId, name, value, comment, user, createdAt } as SentScore;
}

/** Formats a score as a line of a trace file, in the same form as the viewer's export. */
export function toFileLine(carrier: ReadableSpan): Uint8Array {
  const { traceId, spanId, name, value, comment, user, createdAt } = fromCarrier(carrier);
  const annotation = {
    session_id: carrier.attributes[ATTR.session],
    trace_id: traceId,
    span_id: spanId,
    name,
    ...Number.isFinite(Number(value)) ? { score: Number(value) } : { label: value },
    comment,
    source: "app",
    author_id: user,
    created_at: createdAt,
    is_vote: true,
  };
  return new TextEncoder().encode(JSON.stringify({ resourceSpans: [], annotations: [annotation] }));
}
