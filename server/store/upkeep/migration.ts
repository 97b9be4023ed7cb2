// Moves the spans of format 1 into format 2, a few blocks at a time and in the order of their arrival.
// A block is deleted only once its spans are stored anew, and storing a span twice changes nothing.
// So the migration may stop at any point, and the next opening goes on with it. Notes and journals
// have the same keys in both formats.
import { Buffer } from "node:buffer";
import { readSpans } from "../../otlp/decode.ts";
import type { EncodedSpan } from "../../otlp/encoded_span.ts";
import { decompress, free } from "../kv/compression.ts";
import { type Database, untilCommitted } from "../kv/database.ts";
import { toBytes } from "../kv/keys.ts";
import { purgeNotes } from "../notes/notes_purge.ts";
import type { SpanWriter } from "../writing/span_writer.ts";
import { markForWipe } from "./wipe.ts";

const BYTES_PER_STEP = 4 * 1024 * 1024;
const PARTS_PER_READ = 64;
/** The kinds of key that only format 1 has, in the order in which they are deleted. */
const OLD_INDEXES = [
  "words",
  "page",
  "start",
  "thread",
  "mark",
  "diagram",
  "change",
  "staged",
  "purge",
  "trace",
];
/** This key is deleted last. While it exists, the migration is not finished. */
const OLD_HEAD = ["head"];

/** Is called with the share of the work that is done, from 0 to 1. */
export type OnProgress = (share: number) => void;

/** Format 1 stored a trace's row as arrays. The first starts with the time of its last arrival. */
type OldRow = [[lastArrival: number]];

interface OldPurge {
  traceId: string;
  created: number;
  blocks: number[];
}

interface OldBlock {
  id: number;
  parts: Deno.KvEntry<Uint8Array>[];
}

export async function needsMigration(database: Database): Promise<boolean> {
  return Boolean((await database.get(OLD_HEAD).catch(database.unlessDamaged))?.value);
}

/** Checks a file's format without migrating it, as opening it as a store would. */
export async function isFormat1(file: string): Promise<boolean> {
  using kv = await Deno.openKv(file);
  return (await kv.get(OLD_HEAD)).value !== null;
}

export async function migrate(
  database: Database,
  writer: SpanWriter,
  onProgress?: OnProgress,
): Promise<void> {
  const lastBlock = await stopOldWriters(database);
  const staged = new Set((await database.list({ prefix: ["staged"] })).map(({ key }) => key[1]));
  const deleted = await readUnfinishedPurges(database);
  const blocks = readBlocks(database);
  for (let step; (step = await takeStep(blocks)).length > 0;) {
    onProgress?.(0.95 * (step[0].id - 1) / lastBlock);
    const plain = step.filter(({ id }) => !staged.has(id)).map((block) => ({
      id: block.id,
      ...unpack(block),
    }));
    const spans = plain.flatMap(({ id, finished, open }) =>
      [...readSpans(finished), ...readSpans(open, { open: true })]
        .filter(({ traceId }) => !deleted.get(traceId)?.has(id))
    );
    const arrivals = await readArrivals(database, spans);
    await writer.append(
      spans.filter(({ traceId }) => arrivals.has(traceId)),
      { arrivalOf: (traceId) => arrivals.get(traceId)! },
    );
    // Each block is deleted in one commit, because half a block could not be read after a crash.
    for (const { parts } of step) {
      await database.commit(parts.reduce((write, { key }) => write.delete(key), database.atomic()));
    }
    for (const { finished } of plain) free(finished);
  }
  const gone = await database.getValues(Array.from(deleted.keys(), (id) => ["trace", toBytes(id)]));
  await purgeNotes(database, [...deleted.keys()].filter((_, index) => gone[index] === null));
  for (const [index, name] of OLD_INDEXES.entries()) {
    onProgress?.(0.95 + 0.05 * index / OLD_INDEXES.length);
    for await (const rows of database.batches({ prefix: [name] })) await database.deleteRows(rows);
  }
  // Format 1 left deleted text in the file and could not shrink it, so the file is rewritten.
  await database.commit(markForWipe(database, database.atomic().delete(OLD_HEAD)));
  onProgress?.(1);
}

/**
 * Makes every further commit of a format 1 server fail, and returns the id of its last block. Such
 * a server may still be running, as in a rolling deployment, and spans that it acknowledged now
 * could be lost. Each of its commits adds 1 to the head's version, which throws once that is a
 * bigint.
 */
async function stopOldWriters(database: Database): Promise<number> {
  let lastBlock = 1;
  await untilCommitted(async () => {
    const head = await database.get<{ lastBlock: number }>(OLD_HEAD);
    if (head.value === null) return true;
    lastBlock = head.value.lastBlock || 1;
    const write = database.atomic().check(head).set(OLD_HEAD, { version: 0n, lastBlock });
    return (await database.commit(write)).ok;
  });
  return lastBlock;
}

/** The traces that were deleted but not yet taken out of their blocks, with those blocks. */
async function readUnfinishedPurges(database: Database): Promise<Map<string, Set<number>>> {
  const deleted = new Map<string, Set<number>>();
  for await (const { value } of database.scan<OldPurge[]>({ prefix: ["purge"] })) {
    for (const { traceId, created, blocks } of value) {
      const pages = await database.list<{ blocks: number[] }>({
        prefix: ["page", toBytes(traceId), created],
      });
      const all = [
        ...deleted.get(traceId) ?? [],
        ...blocks,
        ...pages.flatMap(({ value }) => value.blocks),
      ];
      deleted.set(traceId, new Set(all));
    }
  }
  return deleted;
}

async function* readBlocks(database: Database): AsyncGenerator<OldBlock, undefined> {
  let block: OldBlock | undefined;
  for await (
    const part of database.scan<Uint8Array>({ prefix: ["block"] }, { batchSize: PARTS_PER_READ })
  ) {
    const id = part.key[1] as number;
    if (block && block.id !== id) yield block;
    if (block?.id !== id) block = { id, parts: [] };
    block.parts.push(part);
  }
  if (block) yield block;
}

async function takeStep(blocks: AsyncGenerator<OldBlock, undefined>): Promise<OldBlock[]> {
  const step: OldBlock[] = [];
  for (let bytes = 0; bytes < BYTES_PER_STEP && step.length < 256;) {
    const { value: block } = await blocks.next();
    if (block === undefined) break;
    step.push(block);
    bytes += Buffer.from(block.parts[0].value.subarray(0, 4)).readUInt32LE();
  }
  return step;
}

/**
 * A block is two sizes and a zstd frame. The frame holds two OTLP requests: the finished spans, and
 * then the open ones.
 */
function unpack({ parts }: OldBlock): { finished: Uint8Array; open: Uint8Array } {
  const packed = Buffer.concat(parts.map(({ value }) => value));
  const bytes = decompress(packed.subarray(8), packed.readUInt32LE(0));
  const finished = packed.readUInt32LE(4);
  return { finished: bytes.subarray(0, finished), open: bytes.subarray(finished) };
}

/** Returns the time of each trace's last arrival. A trace without a row is left out. */
async function readArrivals(
  database: Database,
  spans: readonly EncodedSpan[],
): Promise<Map<string, number>> {
  const traceIds = [...new Set(spans.map(({ traceId }) => traceId))];
  const rows = await database.getValues<OldRow>(traceIds.map((id) => ["trace", toBytes(id)]));
  return new Map(rows.flatMap((row, index) => row ? [[traceIds[index], row[0][0]] as const] : []));
}
