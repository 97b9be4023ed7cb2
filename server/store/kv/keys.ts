// The keys of spans and summaries. docs/storage.md gives the reasons.

export function toBytes(hex: string): Uint8Array {
  return Uint8Array.fromHex(hex);
}

export function toHex(bytes: Deno.KvKeyPart): string {
  return (bytes as Uint8Array).toHex();
}

/** Splits bytes into the trace ids that were joined to make them, 16 bytes each. */
export function splitTraceIds(bytes: Uint8Array): string[] {
  const hex = toHex(bytes);
  return Array.from({ length: bytes.length / 16 }, (_, at) => hex.substr(at * 32, 32));
}

export const keys = {
  version: ["version"],
  format: ["format"],
  prices: ["prices"],

  commits: ["commits"],
  log: ["log"],
  logEntry: (id: number | string): Deno.KvKey => ["log", id],
  outlines: ["outlines"],
  blockOutlines: (block: number): Deno.KvKey => ["outlines", block],
  ledger: ["ledger"],

  bytes: ["bytes"],
  blockIds: ["block ids"],
  blocks: ["spans"],
  block: (block: number): Deno.KvKey => ["spans", block],
  filters: ["filter"],
  filter: (firstBlock: number): Deno.KvKey => ["filter", firstBlock],

  catalog: ["catalog"],
  catalogChanges: ["catalog change"],
  catalogChange: (version: number): Deno.KvKey => ["catalog change", version],
  pages: ["catalog page"],
  page: (page: number): Deno.KvKey => ["catalog page", page],
  section: (section: string, page: number): Deno.KvKey => ["catalog section", section, page],
  archive: (traceId: string, created: number): Deno.KvKey => ["pieces", toBytes(traceId), created],

  deletions: ["deletions"],
  selection: (token: number, name: string): Deno.KvKey => ["selection", token, name],
  tombstone: (count: number): Deno.KvKey => ["deleted", count],
  restored: (traceId: string): Deno.KvKey => ["restored", toBytes(traceId)],
  unwiped: ["unwiped"],
  purges: ["deleting"],
  purge: (version: number): Deno.KvKey => ["deleting", version],
};
