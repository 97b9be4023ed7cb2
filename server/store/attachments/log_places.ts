import type { Span } from "../../../model/span/span.ts";
import type { SpanOutline } from "../../../model/trace/outline.ts";
import { isLogBatch } from "../../otlp/log_batch.ts";
import type { StoredSpan } from "../spans/stored_span.ts";
import type { TraceReader } from "../spans/trace_reader.ts";

/** The logs in some of a trace's pieces. */
export interface LogView {
  /** Whether the outline was made with other logs than its span has now. */
  isOutdated(outline: SpanOutline): boolean;
  setCurrent(outline: SpanOutline): void;
  /** The spans in some pieces, each with its log batches. Other pieces are read only for those. */
  readSpans(reader: TraceReader, refs: readonly number[]): Promise<[StoredSpan, StoredSpan[]][]>;
}

/** Which pieces of a growing trace have the logs of each span, so that a summary reads only those. */
export class LogPlaces {
  byteLength = 0;
  /** By span id. */
  #refs: Map<string, Set<number>> | undefined;
  /** For an outline that was made with logs, how many pieces of them there were. */
  #joined: WeakMap<SpanOutline, number> | undefined;

  get isEmpty(): boolean {
    return this.#refs === undefined;
  }

  add({ parentSpanId }: Span, ref: number): void {
    this.#refs ??= new Map();
    this.#refs.set(parentSpanId!, (this.#refs.get(parentSpanId!) ?? new Set<number>()).add(ref));
    this.byteLength += 256;
  }

  /**
   * A view of the logs in these pieces alone. Later pieces may not be committed yet, and more may
   * arrive while a summary is being made.
   */
  among(pieces: readonly number[]): LogView {
    const committed = new Set(this.isEmpty ? [] : pieces);
    const refsOf = ({ spanId }: { spanId: string }): number[] =>
      [...this.#refs?.get(spanId) ?? []].filter((ref) => committed.has(ref));
    return {
      isOutdated: (outline) =>
        this.#refs?.has(outline.spanId) === true &&
        refsOf(outline).length !== (this.#joined?.get(outline) ?? 0),
      setCurrent: (outline) => {
        (this.#joined ??= new WeakMap()).set(outline, refsOf(outline).length);
      },
      readSpans: async (reader, refs) => {
        const spans = (await reader.read([...new Set(refs)])).filter((span) => !isLogBatch(span));
        const logRefs = new Set(spans.flatMap(refsOf));
        const batches = await reader.read([...committed].filter((ref) => logRefs.has(ref)));
        const distinct = new Map(batches.filter(isLogBatch).map((batch) => [batch.spanId, batch]));
        const bySpan = Map.groupBy(distinct.values(), ({ parentSpanId }) => parentSpanId);
        return spans.map((span) => [span, bySpan.get(span.spanId) ?? []]);
      },
    };
  }
}
