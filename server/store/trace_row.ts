import { LRUCache } from "lru-cache";
import { threadOf, type TraceFacts } from "../../model/trace/facts.ts";
import { marksThread } from "../../model/trace/labels.ts";
import type { Database } from "./database.ts";
import { keys, splitIds, toBytes, toHex } from "./keys.ts";
import { type PackedRow, packRow, unpackRow } from "./row_format.ts";

const ROW_SPAN_IDS = 512;
const ROW_BLOCKS = 64;
const CACHED_SPAN_IDS = 500_000;

/** Where some of a trace's spans are, and the ids of the finished ones, 8 bytes each. */
export interface Page {
  blocks: number[];
  ids: Uint8Array;
}

/** A trace's row holds its newest page. Full pages move out, so the row stays small. */
export interface TraceRow extends Page {
  facts: TraceFacts;
  lastArrival: number;
  /** The version that made the row, which tells a trace from a deleted one with its id. */
  created: number;
  pages: number;
  /** The graph hash and the start of each run that the diagram index names. */
  diagrams?: [number, bigint][];
}

export async function readRows(
  database: Database,
  traceIds: readonly string[],
): Promise<(TraceRow | null)[]> {
  const rows = await database.getValues<PackedRow>(traceIds.map(keys.trace));
  return rows.map((row) => row && unpackRow(row));
}

export async function readPages(
  database: Database,
  traceId: string,
  { created, pages }: Pick<TraceRow, "created" | "pages">,
  from = 0,
): Promise<Page[]> {
  if (from >= pages) return [];
  const prefix = keys.pages(traceId, created);
  const rows = await database.list<Page>({ start: [...prefix, from], end: [...prefix, pages] });
  return rows.map(({ value }) => value);
}

export async function readBlockIds(
  database: Database,
  traceId: string,
  row: Pick<TraceRow, "created" | "pages" | "blocks">,
): Promise<number[]> {
  return [...await readPages(database, traceId, row), row].flatMap(({ blocks }) => blocks);
}

/** Adds a block to the row, first moving the row's page out if it is full. */
export function addBlock(
  write: Deno.AtomicOperation,
  traceId: string,
  row: TraceRow,
  block: number,
  spanIds: readonly string[],
): void {
  if (row.ids.length / 8 >= ROW_SPAN_IDS || row.blocks.length >= ROW_BLOCKS) {
    write.set([...keys.pages(traceId, row.created), row.pages++], {
      blocks: row.blocks,
      ids: row.ids,
    });
    row.blocks = [];
    row.ids = new Uint8Array();
  }
  row.blocks = [...row.blocks, block];
  row.ids = toBytes(toHex(row.ids) + spanIds.join(""));
}

/** Writes the row and brings the indexes into line with it. Null deletes. */
export function setRow(
  write: Deno.AtomicOperation,
  traceId: string,
  before: TraceRow | null,
  after: TraceRow | null,
): void {
  if (after === null) write.delete(keys.trace(traceId));
  else write.set(keys.trace(traceId), packRow(after));

  if (before?.facts.start !== after?.facts.start) {
    if (before) write.delete(keys.start({ start: before.facts.start, traceId }));
    if (after) write.set(keys.start({ start: after.facts.start, traceId }), null);
  }
  const [oldThread, thread] = [before, after].map((row) => row && threadOf(row.facts));
  if (oldThread !== thread) {
    if (oldThread !== null) write.delete(keys.member(oldThread, traceId));
    if (thread !== null) write.set(keys.member(thread, traceId), null);
  }
  if (thread !== null && marksThread(after!.facts)) write.set(keys.mark(thread), true);
}

/** Knows which spans a trace has. A page never changes, so each is read once. */
export class SpanIdIndex {
  readonly #paged = new LRUCache<string, { pages: number; ids: Set<string> }>({
    maxSize: CACHED_SPAN_IDS,
    // Even the longest trace must fit, or each of its batches would read all its pages.
    sizeCalculation: ({ ids }) => Math.min(ids.size + 1, CACHED_SPAN_IDS / 2),
  });

  constructor(private readonly database: Database) {}

  async pagedIds(traceId: string, row: TraceRow): Promise<ReadonlySet<string>> {
    const key = `${traceId} ${row.created}`;
    const { pages, ids } = this.#paged.get(key) ?? { pages: 0, ids: new Set<string>() };
    for (const page of await readPages(this.database, traceId, row, pages)) {
      for (const id of splitIds(page.ids, 8)) ids.add(id);
    }
    this.#paged.set(key, { pages: row.pages, ids });
    return ids;
  }
}
