import { Buffer } from "node:buffer";
import { decompress } from "../../server/store/kv/compression.ts";
import { readBlock } from "../../server/store/spans/block_reader.ts";
import type { Store } from "../../server/store/store.ts";

/** What a store that has been used keeps once all its traces are deleted. */
export const EMPTY_STORE = [
  "block ids",
  "catalog",
  "catalog change",
  "commits",
  "deletions",
  "format",
];

export async function keyKinds(store: Store) {
  await store.indexer.checkpoint();
  const kinds = new Set((await store.database.list({ prefix: [] })).map(({ key }) => key[0]));
  // It is there only if there were notes or journals, and it holds nothing.
  kinds.delete("ledger");
  return [...kinds].sort();
}

/** All the text in the store's blocks and summaries, decompressed. */
export async function storedText({ database }: Store) {
  const parts: Uint8Array[] = [];
  for (const { key } of await database.list({ prefix: ["spans"] })) {
    const block = key[2] === 0 && (await readBlock(database, key[1] as number))!.block;
    if (block) parts.push(...block.origins, block.stubs, block.text);
  }
  for (const section of ["fields", "texts"]) {
    const rows = await database.list<Uint8Array>({ prefix: ["catalog section", section] });
    for (const page of Map.groupBy(rows, ({ key }) => key[2]).values()) {
      parts.push(decompress(Buffer.concat(page.map(({ value }) => value))));
    }
  }
  return Buffer.concat(parts).toString();
}

export const allRecords = (store: Store) => store.listRecords({ limit: Infinity });

export async function getSummary(store: Store, traceId: string) {
  return (await store.summarize(await store.getRecords([traceId])))[0] ?? null;
}

/** A trace with all of its spans as they were sent, or null. */
export async function getTrace(store: Store, traceId: string) {
  const [record] = await store.getRecords([traceId]);
  if (!record) return null;
  const spans = [];
  for (const span of await store.readSpans(record)) spans.push(await store.readWhole(span));
  return { record, summary: (await store.summarize([record]))[0], spans };
}
