// A block or a call of the journal: compressed text of any size under one key.
import { Buffer } from "node:buffer";
import { compress, decompress } from "../kv/compression.ts";
import type { Database } from "../kv/database.ts";
import { digest } from "./journal_keys.ts";

export const PART_BYTES = 62 * 1024;
export const PARTS_PER_COMMIT = 12;

export interface Entry {
  /** Milliseconds since the epoch. */
  arrived: number;
  /** The start of the zstd frame, which is usually all of it. */
  bytes: Uint8Array;
  /** The rest of the frame is stored under the entry's key, followed by this name and a number. */
  rest?: { name: string; parts: number };
  /** Which call this is, to choose between two that name one span. */
  call?: { id: string; started: number };
}

export interface PackedEntry {
  key: Deno.KvKey;
  entry: Entry;
  /** These are written before the entry, so that a reader never finds half an entry. */
  rest: Entry[];
}

export function packEntry(key: Deno.KvKey, text: string): PackedEntry {
  const bytes = compress(Buffer.from(text));
  const arrived = Date.now();
  const [entry, ...rest] = Array.from(
    { length: Math.ceil(bytes.length / PART_BYTES) },
    (_, part): Entry => ({
      arrived,
      // A copy, because a view is serialised with all of its buffer.
      bytes: new Uint8Array(bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES)),
    }),
  );
  if (rest.length > 0) entry.rest = { name: digest(bytes), parts: rest.length };
  return { key, entry, rest };
}

export async function writeRest(database: Database, packed: PackedEntry): Promise<void> {
  const { key, entry, rest } = packed;
  for (let from = 0; from < rest.length; from += PARTS_PER_COMMIT) {
    const write = database.atomic();
    rest.slice(from, from + PARTS_PER_COMMIT)
      .forEach((part, index) => write.set([...key, entry.rest!.name, from + index], part));
    await database.commit(write);
  }
}

/** An entry's whole frame, or null if it is being deleted. */
export async function readFrame(
  database: Database,
  key: Deno.KvKey,
  { bytes, rest }: Entry,
): Promise<Uint8Array | null> {
  if (rest === undefined) return bytes;
  const parts = await database.list<Entry>({ prefix: [...key, rest.name] }, { batchSize: 32 });
  if (parts.length !== rest.parts) return null;
  return Buffer.concat([bytes, ...parts.map(({ value }) => value.bytes)]);
}

export function unpack(frame: Uint8Array): string {
  return decompress(frame).toString();
}

/** A call's JSON without the hashes, which would only fill up a text filter. */
export function withoutHashes(json: string): string {
  return json.replace(/_hash":"sha256:\w{64}/g, "");
}
