import pLimit from "p-limit";
import { ValueReader } from "../../model/span/value_reader.ts";
import type { Attachments } from "./attachments/attachments.ts";
import type { Database } from "./kv/database.ts";
import type { BlockReader } from "./spans/block_reader.ts";
import type { StoredSpan } from "./spans/stored_span.ts";
import { TraceReader } from "./spans/trace_reader.ts";
import { locate } from "./summaries/archive.ts";
import type { StoredTrace } from "./summaries/row.ts";

/** The spans of one trace, without their large values. As the trace grows, only the new ones are read. */
export class TraceSpans {
  #reader: TraceReader;
  readonly #oneAtATime = pLimit(1);
  readonly #pieces = new Set<number>();
  readonly #finished = new Map<string, StoredSpan>();
  readonly #open = new Map<string, StoredSpan>();
  #spans: readonly StoredSpan[] = [];
  /** What they take in memory, roughly. */
  byteLength = 1024;

  constructor(
    private readonly database: Database,
    blocks: BlockReader,
    private readonly attachments: Attachments,
  ) {
    this.#reader = new TraceReader(blocks);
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
      using reader = new ValueReader();
      const spans = await reader.map(
        await this.#reader.read(missing),
        (span) => this.attachments.join(span, this.#reader.values),
      );
      for (const span of spans) this.#add(span);
      for (const ref of missing) this.#pieces.add(ref);
      return this.#spans = [...this.#finished.values(), ...this.#open.values()];
    });
  }

  #clear(): void {
    for (const known of [this.#pieces, this.#finished, this.#open]) known.clear();
    this.#reader = new TraceReader(this.#reader.blocks);
    this.byteLength = 1024;
  }

  /** Two processes may each have stored a span. The first copy counts. */
  #add(span: StoredSpan): void {
    const { spanId, open } = span;
    this.byteLength += span.byteLength;
    if (this.#finished.has(spanId) || (open && this.#open.has(spanId))) return;
    (open ? this.#open : this.#finished).set(spanId, span);
    if (!open) this.#open.delete(spanId);
  }
}
