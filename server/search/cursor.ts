import { HttpError } from "../http/route.ts";
import type { Position } from "../store/keys.ts";

export function formatCursor({ start, traceId }: Position): string {
  return `${start}-${traceId}`;
}

export function parseCursor(cursor: string): Position {
  const [, start, traceId] = /^(\d{1,19})-([0-9a-f]{32})$/.exec(cursor) ?? [];
  if (start === undefined) throw new HttpError(400, "The cursor is not one that this server gave.");
  return { start: BigInt(start), traceId };
}
