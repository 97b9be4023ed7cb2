import { collectFacts, mergeFacts, type TraceFacts } from "../../model/trace/facts.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { BLOCK_BYTES, packBlock, setBlock } from "./block.ts";
import type { PackedBlock } from "./compression.ts";
import type { Database } from "./database.ts";
import { indexDiagrams } from "./diagrams.ts";
import { WriteTooLargeError } from "./errors.ts";
import { splitIds } from "./keys.ts";
import type { Ledger, Transaction } from "./ledger.ts";
import { RowCache } from "./row_cache.ts";
import { adoptStaged, discardStaged, stageBlock } from "./staging.ts";
import { addBlock, setRow, SpanIdIndex, type TraceRow } from "./trace_row.ts";

/** One block's spans, with all the work done that needs no read. */
export interface Batch {
  spans: readonly EncodedSpan[];
  block: PackedBlock;
  traces: Map<string, { facts: TraceFacts; spanIds: string[] }>;
  /** The block's id, if its parts are already written. */
  staged?: number;
}

export function tracesOf(spans: readonly EncodedSpan[]): Batch["traces"] {
  const traces: Batch["traces"] = new Map();
  for (const [traceId, ofTrace] of Map.groupBy(spans, (span) => span.traceId)) {
    const spanIds = ofTrace.filter((span) => !span.open).map((span) => span.spanId);
    traces.set(traceId, { facts: collectFacts(ofTrace), spanIds });
  }
  return traces;
}

function prepareBatch(spans: readonly EncodedSpan[]): Batch {
  return { spans, block: packBlock(spans), traces: tracesOf(spans) };
}

/** Commits batches, each span once, together with their traces' rows and indexes. */
export class BatchWriter {
  readonly #spanIds: SpanIdIndex;
  readonly #rows: RowCache;

  constructor(private readonly database: Database, private readonly ledger: Ledger) {
    this.#spanIds = new SpanIdIndex(database);
    this.#rows = new RowCache(database);
  }

  /** Starts the reads for traces that will soon be written. */
  expect(traceIds: Iterable<string>): void {
    this.#rows.prefetch(traceIds);
  }

  async write(batches: readonly Batch[]): Promise<void> {
    for (const batch of batches) {
      if (batch.spans.length === 1 && batch.block.bytes.length > BLOCK_BYTES) {
        batch.staged ??= await stageBlock(this.database, this.ledger, batch.block);
      }
    }
    try {
      let fresh: Batch[] = [];
      let planned!: [version: number, rows: Map<string, TraceRow>];
      await this.ledger.transact(async (transaction) => {
        const traceIds = [...new Set(batches.flatMap((batch) => [...batch.traces.keys()]))];
        const rows = await this.#rows.read(traceIds, transaction.version - 1);
        fresh = await this.#withoutRepeats(batches, rows);
        planned = [transaction.version, plan(transaction, fresh, rows)];
        return fresh.length > 0;
      });
      if (fresh.length > 0) this.#rows.advance(...planned);
      for (const { staged } of batches.filter((batch) => !fresh.includes(batch))) {
        if (staged !== undefined) await discardStaged(this.database, staged);
      }
    } catch (error) {
      if (!(error instanceof WriteTooLargeError)) throw error;
      await this.#writeHalves(batches, error);
    }
  }

  /** Rows with long inputs can outgrow a commit, and only Deno KV knows their exact size. */
  async #writeHalves(batches: readonly Batch[], error: Error): Promise<void> {
    if (batches.length > 1) {
      for (const half of halves(batches)) await this.write(half);
    } else if (batches[0].spans.length > 1) {
      for (const half of halves(batches[0].spans)) await this.write([prepareBatch(half)]);
    } else throw error;
  }

  /** A batch that holds a known span is packed again, so no block has a span that no row counts. */
  async #withoutRepeats(
    batches: readonly Batch[],
    rows: Map<string, TraceRow | null>,
  ): Promise<Batch[]> {
    const known = new Map<string, { recent: Set<string>; paged?: ReadonlySet<string> }>();
    for (const [traceId, row] of rows) {
      known.set(traceId, {
        recent: new Set(row ? splitIds(row.ids, 8) : []),
        paged: row?.pages ? await this.#spanIds.pagedIds(traceId, row) : undefined,
      });
    }
    const fresh: Batch[] = [];
    for (const batch of batches) {
      const spans = batch.spans.filter(({ traceId, spanId, open }) => {
        const { recent, paged } = known.get(traceId)!;
        if (recent.has(spanId) || paged?.has(spanId)) return false;
        if (!open) recent.add(spanId);
        return true;
      });
      if (spans.length === batch.spans.length) fresh.push(batch);
      else if (spans.length > 0) fresh.push(prepareBatch(spans));
    }
    return fresh;
  }
}

/** Adds the batches to the transaction, and returns the rows as they will be. */
function plan(
  { write, version, changed, newBlockId }: Transaction,
  batches: readonly Batch[],
  before: Map<string, TraceRow | null>,
): Map<string, TraceRow> {
  const lastArrival = Date.now();
  const after = new Map<string, TraceRow>();
  for (const batch of batches) {
    const block = batch.staged ?? newBlockId();
    if (batch.staged === undefined) setBlock(write, block, batch.block);
    else adoptStaged(write, block, batch.block);
    for (const [traceId, { facts, spanIds }] of batch.traces) {
      const old = after.get(traceId) ?? before.get(traceId);
      const row: TraceRow = old
        ? { ...old, facts: mergeFacts(old.facts, facts), lastArrival }
        : { facts, lastArrival, created: version, pages: 0, blocks: [], ids: new Uint8Array() };
      addBlock(write, traceId, row, block, spanIds);
      after.set(traceId, row);
    }
  }
  indexDiagrams(write, batches.flatMap((batch) => batch.spans), after);
  for (const [traceId, row] of after) {
    setRow(write, traceId, before.get(traceId)!, row);
    changed.add(traceId);
  }
  return after;
}

function halves<T>(items: readonly T[]): T[][] {
  return [items.slice(0, items.length >> 1), items.slice(items.length >> 1)];
}
