import pLimit from "p-limit";
import { partitionPoint } from "../../model/search/partition_point.ts";
import type { TraceRecord } from "../../model/trace/summary.ts";
import type { Database } from "./database.ts";
import { keys, type Position, toHex } from "./keys.ts";
import type { Ledger } from "./ledger.ts";
import { type PackedRow, unpackRow } from "./row_format.ts";
import { SharedValues } from "./shared_values.ts";
import { readRows, type TraceRow } from "./trace_row.ts";

/** Never changed in place, so what is derived from one may be cached beside it. */
export interface StoredTrace extends TraceRecord, Pick<TraceRow, "created" | "pages" | "blocks"> {}

function toStoredTrace(traceId: string, row: TraceRow): StoredTrace {
  const { facts, lastArrival, created, pages, blocks } = row;
  return { traceId, facts, lastArrival, created, pages, blocks };
}

/** The records of those traces that exist, in the order asked for. */
export async function readRecords(
  database: Database,
  traceIds: readonly string[],
): Promise<StoredTrace[]> {
  return (await readRows(database, traceIds))
    .flatMap((row, index) => row ? [toStoredTrace(traceIds[index], row)] : []);
}

export function positionOf({ traceId, facts }: TraceRecord): Position {
  return { start: facts.start, traceId };
}

/** The order of the trace list. */
export function comparePositions(a: Position, b: Position): number {
  if (a.start !== b.start) return a.start > b.start ? -1 : 1;
  return a.traceId < b.traceId ? -1 : Number(a.traceId > b.traceId);
}

export function byPosition(a: TraceRecord, b: TraceRecord): number {
  return comparePositions(positionOf(a), positionOf(b));
}

/**
 * Every trace's record, in memory, for questions about the whole store. It is only a cache: it loads
 * on first use, and each use begins by catching up with the ledger.
 */
export class Catalog {
  readonly #oneAtATime = pLimit(1);
  #traces: StoredTrace[] = [];
  #version: number | undefined;

  constructor(private readonly database: Database, private readonly ledger: Ledger) {}

  /** Newest first. */
  read(): Promise<readonly StoredTrace[]> {
    return this.#oneAtATime(async () => {
      const { version, traceIds } = this.#version === undefined
        ? { version: await this.ledger.getVersion(), traceIds: null }
        : await this.ledger.getChanges(this.#version);
      if (version === this.#version) return this.#traces;
      this.#traces = traceIds === null ? await this.#load() : await this.#update(traceIds);
      this.#version = version;
      return this.#traces;
    });
  }

  async #load(): Promise<StoredTrace[]> {
    const traces: StoredTrace[] = [];
    const values = new SharedValues();
    for await (const rows of this.database.batches<PackedRow>({ prefix: keys.traces })) {
      for (const { key, value } of rows) {
        traces.push(toStoredTrace(toHex(key[1]), values.share(unpackRow(value))));
      }
    }
    return traces.sort(byPosition);
  }

  async #update(changed: ReadonlySet<string>): Promise<StoredTrace[]> {
    // Reading rows by key costs several times as much as reading them in order.
    if (changed.size > 1000 + this.#traces.length / 4) return await this.#load();
    const fresh = (await readRecords(this.database, [...changed])).sort(byPosition);
    const kept = this.#traces.filter(({ traceId }) => !changed.has(traceId));
    const merged: StoredTrace[] = [];
    let from = 0;
    for (const record of fresh) {
      const place = partitionPoint(kept, (other) => byPosition(other, record) < 0);
      while (from < place) merged.push(kept[from++]);
      merged.push(record);
    }
    return merged.concat(kept.slice(from));
  }
}
