import pLimit from "p-limit";
import { inferRun } from "../../model/run/inferred_run.ts";
import { findRun, type Run } from "../../model/run/run.ts";
import { restIfDue } from "../../model/span/pacer.ts";
import { overlay, type Span } from "../../model/span/span.ts";
import { spanTree, type TreeRow } from "../../model/span/tree.ts";
import { readValues, ValueReader } from "../../model/span/value_reader.ts";
import { markSpans, withAbandoned } from "../../model/trace/marks.ts";
import { outlineOf, type SpanOutline } from "../../model/trace/outline.ts";
import { readTrace, type TraceReading } from "../../model/trace/read_trace.ts";
import type { Store, StoredSpan, StoredTrace } from "../store/store.ts";
import type { TraceSpans } from "../store/trace_spans.ts";

const MAX_RESULTS = 24;

/**
 * A snapshot of a trace, with a cache of the results derived from it. Read its spans inside a
 * `ValueReader`.
 */
export class OpenTrace {
  #byId: Map<string | null, Span> | undefined;
  #tree: Promise<readonly TreeRow[]> | undefined;
  readonly #results = new Map<string, Promise<unknown>>();

  static async of(
    store: Store,
    spans: readonly StoredSpan[],
    outline: SpanOutline[],
  ): Promise<OpenTrace> {
    const stored = new Map(spans.map((span) => [span.spanId, span]));
    await restIfDue();
    const reading = readTrace(outline, ({ spanId }) => stored.get(spanId)!);
    await restIfDue();
    return new OpenTrace(store, stored, reading, markSpans(reading));
  }

  private constructor(
    private readonly store: Store,
    private readonly stored: ReadonlyMap<string, StoredSpan>,
    readonly reading: TraceReading,
    /** The spans in depth-first order, with the marks that depend on the whole tree. */
    readonly spans: readonly Span[],
  ) {}

  span(spanId: string | null): Span | undefined {
    this.#byId ??= new Map(this.spans.map((span) => [span.spanId, span]));
    return this.#byId.get(spanId);
  }

  /** The graph and the timeline share the tree of the spans. */
  tree(): Promise<readonly TreeRow[]> {
    return this.#tree ??= restIfDue().then(() => spanTree(this.spans));
  }

  /** The size of a span's large values, which is known without reading them. */
  valueBytes(spanId: string): number {
    return this.stored.get(spanId)!.holes.reduce((sum, { length }) => sum + length, 0);
  }

  /** Loads one of its spans with all of its values, and with the times that it was sent with. */
  async whole({ spanId, marks }: Span): Promise<Span> {
    return overlay<Span>(await this.store.readWhole(this.stored.get(spanId)!), { marks });
  }

  /** The outermost run, or the one with this span. */
  async run(
    runSpanId: string | undefined,
    { infer = true, borrowedDiagram = "" } = {},
  ): Promise<Run | null> {
    const options = { runSpanId, borrowedDiagram: borrowedDiagram || null };
    const tree = await this.tree();
    const once = (key: string, find: typeof findRun): Promise<Run | null> =>
      this.once(key, () => readValues(() => find(this.spans, { ...options, tree })));
    return await once(JSON.stringify(options), findRun) ??
      (infer ? await once(`inferred ${runSpanId ?? ""}`, inferRun) : null);
  }

  /**
   * Computes a result once for all callers with the same key. It is not cached if it fails, or if
   * `keeps` rejects it.
   */
  once<T>(
    key: string,
    make: () => Promise<T>,
    keeps: (result: T) => boolean = () => true,
  ): Promise<T> {
    let result = this.#results.get(key) as Promise<T> | undefined;
    if (result === undefined) {
      if (this.#results.size >= MAX_RESULTS) {
        this.#results.delete(this.#results.keys().next().value!);
      }
      this.#results.set(key, result = make());
      result.then(keeps, () => false).then((isKept) => isKept || this.#results.delete(key));
    }
    return result;
  }
}

/** A trace that may gain spans between two openings. Each span is read and outlined only once. */
export class GrowingTrace {
  readonly #source: TraceSpans;
  readonly #oneAtATime = pLimit(1);
  readonly #outlines = new WeakMap<StoredSpan, SpanOutline>();
  #last: { spans: readonly StoredSpan[]; isSenderDead: boolean; trace: OpenTrace } | undefined;

  constructor(private readonly store: Store) {
    this.#source = store.spansOf();
  }

  /** The outlines, the tree and a page's rows take about as much memory again as the spans. */
  get byteLength(): number {
    return 2 * this.#source.byteLength;
  }

  open(record: StoredTrace, isSenderDead: boolean): Promise<OpenTrace | null> {
    return this.#oneAtATime(async () => {
      const spans = await this.#source.read(record);
      if (spans.length === 0) return null;
      const last = this.#last;
      if (spans === last?.spans && isSenderDead === last.isSenderDead) return last.trace;
      using reader = new ValueReader();
      const fresh = spans.filter((span) => !this.#outlines.has(span));
      await reader.map(fresh, (span) => this.#outlines.set(span, outlineOf(span)));
      const outline = spans.map((span) => this.#outlines.get(span)!);
      const trace = await OpenTrace.of(this.store, spans, withAbandoned(outline, isSenderDead));
      this.#last = { spans, isSenderDead, trace };
      return trace;
    });
  }
}
