import pLimit from "p-limit";
import { ValueReader } from "../../model/span/value_reader.ts";
import { isLogBatch } from "../otlp/log_batch.ts";
import type { Attachments } from "./attachments/attachments.ts";
import type { Database } from "./kv/database.ts";
import type { BlockReader } from "./spans/block_reader.ts";
import type { RecentBlocks } from "./spans/recent_blocks.ts";
import type { StoredSpan } from "./spans/stored_span.ts";
import { TraceReader } from "./spans/trace_reader.ts";
import { locate } from "./catalog/archive.ts";
import type { StoredTrace } from "./catalog/row.ts";

/** The spans of one trace, without their large values. As the trace grows, only the new ones are read. */
export class TraceSpans {
  #reader: TraceReader;
  readonly #oneAtATime = pLimit(1);
  readonly #pieces = new Set<number>();
  /** As they were sent, by span id. */
  readonly #finished = new Map<string, StoredSpan>();
  readonly #open = new Map<string, StoredSpan>();
  /** By span id, with their attachments. A span that gains logs is joined anew. */
  readonly #joined = new Map<string, StoredSpan>();
  /** By the id of their span, then by their own. */
  readonly #logs = new Map<string, Map<string, StoredSpan>>();
  #spans: readonly StoredSpan[] = [];
  /** What they take in memory, roughly. */
  byteLength = 1024;

  constructor(
    private readonly database: Database,
    blocks: BlockReader,
    private readonly attachments: Attachments,
    private readonly recent?: RecentBlocks,
  ) {
    this.#reader = new TraceReader(blocks, recent);
  }

  /**
   * In order of arrival, then the spans that are still open. It is the same array for as long as
   * the trace has not grown, and an empty one if the trace has just been deleted.
   */
  read(record: StoredTrace): Promise<readonly StoredSpan[]> {
    return this.#oneAtATime(async () => {
      const { pieces } = await locate(this.database, record);
      // The trace was deleted, and another has come with its id.
      if (!this.#pieces.has(pieces[0])) this.#clear();
      const missing = pieces.filter((ref) => !this.#pieces.has(ref));
      if (missing.length === 0) return this.#spans;
      for (const span of await this.#reader.read(missing)) this.#add(span);
      const sent = [...this.#finished.values(), ...this.#open.values()];
      using reader = new ValueReader();
      await reader.map(sent.filter(({ spanId }) => !this.#joined.has(spanId)), (span) => {
        const logs = [...this.#logs.get(span.spanId)?.values() ?? []];
        const joined = this.attachments.join(span, { values: this.#reader.values, logs });
        this.#joined.set(span.spanId, joined);
      });
      for (const ref of missing) this.#pieces.add(ref);
      return this.#spans = sent.map(({ spanId }) => this.#joined.get(spanId)!);
    });
  }

  /** The log batches that have been read, also those whose span has not come. */
  get logs(): StoredSpan[] {
    return [...this.#logs.values().flatMap((batches) => batches.values())];
  }

  #clear(): void {
    for (const known of [this.#pieces, this.#finished, this.#open, this.#joined, this.#logs]) {
      known.clear();
    }
    this.#reader = new TraceReader(this.#reader.blocks, this.recent);
    this.byteLength = 1024;
  }

  /** Two processes may each have stored a span or a log batch. The first copy counts. */
  #add(span: StoredSpan): void {
    const { spanId, parentSpanId, open } = span;
    this.byteLength += span.byteLength;
    if (isLogBatch(span)) {
      const batches = this.#logs.get(parentSpanId!) ?? new Map<string, StoredSpan>();
      if (batches.has(spanId)) return;
      this.#logs.set(parentSpanId!, batches.set(spanId, span));
      return void this.#joined.delete(parentSpanId!);
    }
    if (this.#finished.has(spanId) || (open && this.#open.has(spanId))) return;
    (open ? this.#open : this.#finished).set(spanId, span);
    if (!open) this.#open.delete(spanId);
    this.#joined.delete(spanId);
  }
}
