import { LRUCache } from "lru-cache";
import type { Database } from "./database.ts";
import { readRows, type TraceRow } from "./trace_row.ts";

const CACHED_ROWS = 1024;

/**
 * The trace rows that the writer is about to need, so that one commit can follow another without a
 * read between them. They hold for one version of the store, and each commit checks that version.
 */
export class RowCache {
  readonly #rows = new LRUCache<string, Promise<TraceRow | null>>({ max: CACHED_ROWS });
  #version = -1;

  constructor(private readonly database: Database) {}

  /** Starts to read the rows that are not here yet. */
  prefetch(traceIds: Iterable<string>): void {
    const missing = [...traceIds].filter((traceId) => this.#rows.get(traceId) === undefined);
    const reading = readRows(this.database, missing);
    missing.forEach((traceId, index) => {
      const row = reading.then((rows) => rows[index]);
      row.catch(() => this.#version = -1);
      this.#rows.set(traceId, row);
    });
  }

  async read(traceIds: readonly string[], version: number): Promise<Map<string, TraceRow | null>> {
    if (version !== this.#version) this.#rows.clear();
    this.#version = version;
    this.prefetch(traceIds);
    const rows = await Promise.all(traceIds.map((traceId) => this.#rows.get(traceId)!));
    return new Map(traceIds.map((traceId, index) => [traceId, rows[index]]));
  }

  /** Takes in the commit that made `version`, which changed these rows and no others. */
  advance(version: number, written: ReadonlyMap<string, TraceRow>): void {
    if (this.#version !== version - 1) return;
    this.#version = version;
    for (const [traceId, row] of written) this.#rows.set(traceId, Promise.resolve(row));
  }
}
