import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { encodeRequest } from "../../server/otlp/encode.ts";
import type { EncodedSpan } from "../../server/otlp/encoded_span.ts";
import { decompress } from "../../server/store/kv/compression.ts";
import { readBlock } from "../../server/store/spans/block_reader.ts";
import { Store } from "../../server/store/store.ts";
import { newDatabase } from "./database.ts";

/** Opens several stores on one new database, as separate server processes would. */
export async function openStores(count = 1) {
  const database = newDatabase();
  const stores: Store[] = [];
  while (stores.length < count) stores.push(await Store.open(database.location));
  return Object.assign(stores, {
    location: database.location,
    async [Symbol.asyncDispose]() {
      for (const store of stores) await store.close();
      await database[Symbol.asyncDispose]();
    },
  });
}

/** Asserts that each trace has exactly the spans sent, byte for byte, with resource and scope. */
export async function assertKept(store: Store, sent: readonly EncodedSpan[]) {
  const digestOf = (span: EncodedSpan) =>
    createHash("sha256").update(encodeRequest([span])).digest("hex");
  for (const [traceId, spans] of Map.groupBy(sent, (span) => span.traceId)) {
    const stored = (await getTrace(store, traceId))?.spans ?? [];
    assert.deepEqual(stored.map(digestOf).sort(), spans.map(digestOf).sort(), traceId);
  }
}

/** The size of the store's blocks. */
export async function storedBytes({ database }: Store) {
  const parts = await database.list<Uint8Array>({ prefix: ["spans"] });
  return parts.reduce((sum, { value }) => sum + value.length, 0);
}

/** The kinds of key that remain in a store once all its traces have been deleted. */
export const EMPTY_STORE = [
  "block ids",
  "bytes",
  "catalog",
  "catalog change",
  "commits",
  "deletions",
  "format",
  "version",
];

/** The first parts of all the keys in the store, sorted. */
export async function keyKinds(store: Store) {
  await store.indexer.checkpoint();
  const kinds = new Set((await store.database.list({ prefix: [] })).map(({ key }) => key[0]));
  // These keys are temporary and hold no content.
  for (const kind of ["ledger", "deleted", "restored", "unwiped"]) kinds.delete(kind);
  return [...kinds].sort();
}

/** All the text in the store's blocks and summaries, decompressed. */
export async function storedText({ database }: Store) {
  const parts: Uint8Array[] = [];
  for (const { key } of await database.list({ prefix: ["spans"] })) {
    const block = key[2] === 0 && (await readBlock(database, key[1] as number))!.block;
    if (block) parts.push(...block.origins, block.stubs, block.text);
  }
  for (const section of ["fields", "texts", "details", "rollup"]) {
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
