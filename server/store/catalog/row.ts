import { crc32 } from "node:zlib";
import type { TraceRecord } from "../../../model/trace/summary.ts";

/** A trace in the catalog. A row is never changed in place. */
export interface StoredTrace extends TraceRecord {
  /** The version of the rules that made its summary. */
  rules: number;
  /** The digest of the team's prices that its summary was made with. */
  prices: number;
  /** False while only notes, logs or parts of a huge span have come. Such a row is not shown. */
  hasSpans: boolean;
  /** When its first span arrived. It also tells a trace from a deleted one with the same id. */
  created: number;
  /** The refs of its pieces, in the order of their arrival, and of other traces' that it uses. */
  pieces: number[];
  borrowed: number[];
  /** How many chunks of older refs have moved out of the row. See `locate`. */
  archived: number;
  /** Where its summary looked for attachments. One that arrives there makes the summary stale. */
  addresses: number[];
  /** The starts that it had before, each with the time until which it had it, oldest first. */
  earlierStarts: [untilUs: number, startUs: number][];
}

/**
 * When a trace ended, in milliseconds since the epoch, for retention. A sender's clock may be far
 * ahead, so it is never later than the last arrival.
 */
export function endOf({ hasSpans, startUs, durationMs, lastArrival }: StoredTrace): number {
  return hasSpans ? Math.min(startUs / 1000 + durationMs, lastArrival) : lastArrival;
}

/** Where a trace stands in the list: by start, newest first, then by id. */
export interface Position {
  startUs: number;
  traceId: string;
}

export function comparePositions(a: Position, b: Position): number {
  return b.startUs - a.startUs || (a.traceId < b.traceId ? -1 : Number(a.traceId > b.traceId));
}

/**
 * The start that a trace had at some time. A root that arrives late moves the start, and paging has
 * to keep the order in which it began.
 */
export function startAsOf({ startUs, earlierStarts }: StoredTrace, timeUs: number): number {
  for (const [untilUs, earlier] of earlierStarts) if (untilUs > timeUs) return earlier;
  return startUs;
}

/** The journal's keys have only this much of a session's name. */
const SESSION_KEY_LENGTH = 250;

/** Hashes under which the catalog finds traces. Two names may share one, so compare the name too. */
export const lookupKeys = {
  thread: (thread: string): number => crc32(`thread ${thread}`),
  session: (session: string): number => crc32(`session ${session.slice(0, SESSION_KEY_LENGTH)}`),
  anchor: (thread: string, anchor: string): number => crc32(`anchor ${thread} ${anchor}`),
  diagram: (graph: string): number => crc32(`diagram ${graph}`),
  /** The trace has more sessions than its row lists. */
  manySessions: crc32("many sessions"),
};
