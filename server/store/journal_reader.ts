import {
  type Blocks,
  collectHashes,
  messageAttributes,
} from "../../model/journal/journal_messages.ts";
import type { Database } from "./database.ts";
import { type Entry, readFrame, unpack } from "./journal_entry.ts";
import { journalKeys } from "./journal_keys.ts";

const MANY_CALLS = 24;
/** Several times what a turn of a conversation adds. */
const BLOCKS_PER_CALL = 16;

type Frames = Map<string, Uint8Array>;

/** For each of the spans that has a call, a function that rebuilds its messages as attributes. */
export async function readCalls(
  database: Database,
  session: string,
  spanIds: readonly string[],
): Promise<Map<string, () => Map<string, string>>> {
  const keys = journalKeys(session);
  const calls = await readFrames(database, keys.calls, spanIds);
  // Each call lists the conversation so far, so opening them all takes quadratic time. It is
  // quicker to read all of the session's blocks, unless most of them are other traces'.
  const all = calls.size >= MANY_CALLS &&
    await readAll(database, keys.blocks, calls.size * BLOCKS_PER_CALL);
  const blocks = unpacking(all || await readFrames(database, keys.blocks, hashesIn(calls)));
  return new Map(
    calls.entries().map(([spanId, frame]) => [
      spanId,
      () => messageAttributes(JSON.parse(unpack(frame)), blocks),
    ]),
  );
}

function hashesIn(calls: Frames): string[] {
  const hashes = new Set<string>();
  for (const frame of calls.values()) collectHashes(JSON.parse(unpack(frame)), hashes);
  return [...hashes];
}

async function readFrames(
  database: Database,
  prefix: Deno.KvKey,
  names: readonly string[],
): Promise<Frames> {
  const keys = names.map((name) => [...prefix, name]);
  const entries = await database.getValues<Entry>(keys);
  return await framesOf(database, keys.map((key, index) => ({ key, value: entries[index] })));
}

/** Null if there are more rows than the limit. */
async function readAll(
  database: Database,
  prefix: Deno.KvKey,
  limit: number,
): Promise<Frames | null> {
  const rows = await database.list<Entry>({ prefix }, { limit: limit + 1, batchSize: 128 });
  if (rows.length > limit) return null;
  return await framesOf(database, rows.filter(({ key }) => key.length === prefix.length + 1));
}

async function framesOf(
  database: Database,
  rows: { key: Deno.KvKey; value: Entry | null }[],
): Promise<Frames> {
  const frames: Frames = new Map();
  for (const { key, value } of rows) {
    const frame = value && await readFrame(database, key, value);
    if (frame !== null) frames.set(key.at(-1) as string, frame);
  }
  return frames;
}

/** Unpacks a block when it is first asked for. */
function unpacking(frames: Frames): Blocks {
  const texts = new Map<string, string>();
  return {
    get(hash): string | undefined {
      if (!texts.has(hash) && frames.has(hash)) texts.set(hash, unpack(frames.get(hash)!));
      return texts.get(hash);
    },
  };
}
