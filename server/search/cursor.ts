import { HttpError } from "../http/route.ts";
import type { Position } from "../store/store.ts";

/** Where paging has got to, and when it began, in microseconds. */
export interface Cursor {
  after: Position;
  asOfUs: number;
}

export function formatCursor({ after: { startUs, traceId }, asOfUs }: Cursor): string {
  return `${BigInt(startUs)}-${traceId}-${asOfUs}`;
}

export function parseCursor(cursor: string): Cursor {
  const [, start, traceId, asOf] = /^(\d{1,16})-([0-9a-f]{32}|)-(\d{1,16})$/.exec(cursor) ?? [];
  if (start === undefined) throw new HttpError(400, "The cursor is not one that this server gave.");
  return { after: { startUs: Number(start), traceId }, asOfUs: Number(asOf) };
}
