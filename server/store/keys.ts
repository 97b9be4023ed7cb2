// Every key of the trace store. docs/storage.md gives the reasons.
import { crc32 } from "node:zlib";

/** Where a trace stands in the list: by start, newest first, then by id. */
export interface Position {
  start: bigint;
  traceId: string;
}

export function toBytes(hex: string): Uint8Array {
  return Uint8Array.fromHex(hex);
}

export function toHex(bytes: Deno.KvKeyPart): string {
  return (bytes as Uint8Array).toHex();
}

/** The ids in a run of ids that are `size` bytes each. */
export function splitIds(bytes: Uint8Array, size: number): string[] {
  const hex = toHex(bytes);
  return Array.from(
    { length: bytes.length / size },
    (_, at) => hex.substr(at * size * 2, size * 2),
  );
}

export const keys = {
  format: ["format"],
  head: ["head"],
  changes: ["change"],
  change: (version: number): Deno.KvKey => ["change", version],

  block: (block: number): Deno.KvKey => ["block", block],
  part: (block: number, part: number): Deno.KvKey => ["block", block, part],
  filters: ["words"],
  filter: (block: number): Deno.KvKey => ["words", block],

  traces: ["trace"],
  trace: (traceId: string): Deno.KvKey => ["trace", toBytes(traceId)],
  pages: (traceId: string, created: number): Deno.KvKey => ["page", toBytes(traceId), created],

  starts: ["start"],
  start: ({ start, traceId }: Position): Deno.KvKey => ["start", -start, toBytes(traceId)],

  // Names are hashed so that any length fits in a key. Readers compare the name itself.
  thread: (thread: string): Deno.KvKey => ["thread", crc32(thread)],
  member: (
    thread: string,
    traceId: string,
  ): Deno.KvKey => [...keys.thread(thread), toBytes(traceId)],
  marks: ["mark"],
  mark: (thread: string): Deno.KvKey => ["mark", crc32(thread)],
  graphHash: (graph: string | null, service: string | null): number =>
    crc32(JSON.stringify([graph, service])),
  diagrams: (graphHash: number): Deno.KvKey => ["diagram", graphHash],

  notes: (traceId: string): Deno.KvKey => ["note", traceId],

  stagedBlocks: ["staged"],
  staged: (block: number): Deno.KvKey => ["staged", block],
  purges: ["purge"],
  purge: (version: number): Deno.KvKey => ["purge", version],
};
