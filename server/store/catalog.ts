import pLimit from "p-limit";
import type { TraceRecord } from "../../model/summary.ts";
import type { Database } from "./database.ts";
import { keys, type Position, toHex } from "./keys.ts";
import type { Ledger } from "./ledger.ts";
import { readRows, type TraceRow } from "./trace_row.ts";

/** Never changed in place, so what is derived from one may be cached beside it. */
export interface StoredTrace extends TraceRecord, Pick<TraceRow, "created" | "pages" | "blocks"> {}

export function toStoredTrace(traceId: string, row: TraceRow): StoredTrace {
  const { facts, lastArrival, created, pages, blocks } = row;
  return { traceId, facts, lastArrival, created, pages, blocks };
}

export function positionOf({ traceId, facts }: TraceRecord): Position {
  return { start: facts.start, traceId };
}

/** The order of the trace list. */
export function comparePositions(a: Position, b: Position): number {
  if (a.start !== b.start) return a.start > b.start ? -1 : 1;
  return a.traceId < b.traceId ? -1 : Number(a.traceId > b.traceId);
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
      const traces = traceIds === null ? await this.#load() : await this.#update(traceIds);
      this.#traces = traces.sort((a, b) => comparePositions(positionOf(a), positionOf(b)));
      this.#version = version;
      return this.#traces;
    });
  }

  async #load(): Promise<StoredTrace[]> {
    const traces: StoredTrace[] = [];
    for await (const { key, value } of this.database.scan<TraceRow>({ prefix: keys.traces })) {
      traces.push(toStoredTrace(toHex(key[1]), value));
    }
    return traces;
  }

  async #update(changed: ReadonlySet<string>): Promise<StoredTrace[]> {
    // Reading rows by key costs several times as much as reading them in order.
    if (changed.size > 1000 + this.#traces.length / 4) return await this.#load();
    const traceIds = [...changed];
    return (await readRows(this.database, traceIds))
      .flatMap((row, index) => row ? [toStoredTrace(traceIds[index], row)] : [])
      .concat(this.#traces.filter(({ traceId }) => !changed.has(traceId)));
  }
}
