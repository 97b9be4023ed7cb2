import type { Summary } from "../../model/summary.ts";
import { positionOf } from "../store/catalog.ts";
import type { Store } from "../store/store.ts";
import { formatCursor, parseCursor } from "./cursor.ts";

export interface FindOptions {
  q?: string;
  limit: number;
  cursor?: string | null;
  signal?: AbortSignal;
}

export interface Found {
  traces: Summary[];
  cursor: string | null;
}

/** One page of traces, newest first. */
export async function findTraces(store: Store, { limit, cursor }: FindOptions): Promise<Found> {
  const after = cursor ? parseCursor(cursor) : undefined;
  const records = await store.listRecords({ limit: limit + 1, after });
  return {
    traces: await store.summarize(records.slice(0, limit)),
    cursor: records.length > limit ? formatCursor(positionOf(records[limit - 1])) : null,
  };
}
