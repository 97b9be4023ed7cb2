// A trace may come in any number of requests. The older of its refs move out of its row.
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import type { StoredTrace } from "./row.ts";

/** A chunk has up to this many of each kind of ref, and a stored row fewer. */
const CHUNK_REFS = 1024;

export type Refs = Pick<StoredTrace, "pieces" | "borrowed">;
export type Located = Refs & Pick<StoredTrace, "traceId" | "created" | "archived">;

/** All the refs of a trace. */
export async function locate(database: Database, row: Located): Promise<Refs> {
  if (row.archived === 0) return row;
  const prefix = keys.archive(row.traceId, row.created);
  const chunks = await database.list<Refs>({ prefix, end: [...prefix, row.archived] });
  const all = [...chunks.map(({ value }) => value), row];
  return {
    pieces: all.flatMap(({ pieces }) => pieces),
    borrowed: all.flatMap(({ borrowed }) => borrowed),
  };
}

export function needsArchiving({ pieces, borrowed }: Refs): boolean {
  return pieces.length >= CHUNK_REFS || borrowed.length >= CHUNK_REFS;
}

/** Writes one chunk, and returns the row without its refs. */
export function archiveChunk(write: Deno.AtomicOperation, row: StoredTrace): StoredTrace {
  const { traceId, created, archived, pieces, borrowed } = row;
  const chunk: Refs = {
    pieces: pieces.slice(0, CHUNK_REFS),
    borrowed: borrowed.slice(0, CHUNK_REFS),
  };
  write.set([...keys.archive(traceId, created), archived], chunk);
  const rest = { pieces: pieces.slice(CHUNK_REFS), borrowed: borrowed.slice(CHUNK_REFS) };
  return { ...row, ...rest, archived: archived + 1 };
}
