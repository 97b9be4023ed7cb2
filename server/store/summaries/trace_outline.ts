import type { Span } from "../../../model/span/span.ts";
import { ValueReader } from "../../../model/span/value_reader.ts";
import { outlineOf, type SpanOutline } from "../../../model/trace/outline.ts";
import { readTrace } from "../../../model/trace/read_trace.ts";
import type { StoredSummary } from "../../../model/trace/summary.ts";
import { isLogBatch } from "../../otlp/log_batch.ts";
import type { AttachmentPlace } from "../attachments/attachment.ts";
import type { Attachments } from "../attachments/attachments.ts";
import { LogPlaces } from "../attachments/log_places.ts";
import type { BlockReader } from "../spans/block_reader.ts";
import { TraceReader } from "../spans/trace_reader.ts";
import type { SharedSpan } from "./shared_outlines.ts";

/** A longer trace is summarised when it is read, and not each time that it grows. */
const EARLY_SPANS = 1000;
/** Beyond this many, a summary names only the widest addresses that it looked at. */
const MAX_ADDRESSES = 32;

const NONE: number[] = [];

/** Thrown, without a stack, when the rules ask for a span that would have to be read. */
const NOT_IN_MEMORY = new Error("The span is not at hand.");

/** What the indexer keeps of a trace that is growing, so that it need not read the trace again. */
export class TraceOutline {
  /** Its trace was deleted, or spans that it has were not stored after all. */
  isForgotten = false;
  /** The pieces that it has taken in. The latest may not be committed yet. */
  readonly pieces: Set<number> = new Set();
  #spans: SpanOutline[] = [];
  /** For each span, its piece. */
  #refs: number[] = [];
  /** The pieces whose spans have come, but whose outlines were dropped. */
  #dropped: Set<number> | undefined;
  /** By span id, whether only its announcement has come. */
  readonly #isOpen = new Map<string, boolean>();
  /** Two processes have each stored one of its spans. */
  #hasCopies = false;
  /** Where its summary has looked for attachments. Each list has the narrowest address first. */
  readonly #addresses: number[][] = [];
  /** The spans that an early summary read as they were sent, and where their attachments would be. */
  #unchecked: Map<SpanOutline, AttachmentPlace[]> | undefined;
  readonly #logs = new LogPlaces();
  #summary: { pieces: number; value: StoredSummary } | undefined;
  #startOfHead: bigint | undefined;

  constructor(readonly traceId: string) {}

  get byteLength(): number {
    return 1024 + 540 * this.#spans.length + 100 * this.#isOpen.size + this.#logs.byteLength;
  }

  get addresses(): number[] {
    if (this.#addresses.length === 0) return NONE;
    const all = new Set(this.#addresses.flatMap((list) => list.slice(0, -1)));
    // Reads end in any order, and every process must make the same row.
    return [
      ...all.size <= MAX_ADDRESSES ? all : new Set(this.#addresses.map((list) => list.at(-1)!)),
    ].sort((a, b) => a - b);
  }

  /** Whether more spans are likely to come, or reading it again would take a while. */
  get isWorthKeeping(): boolean {
    const summary = this.#summary?.value;
    return !summary || summary.status === "running" || summary.isRootMissing ||
      this.pieces.size > 1;
  }

  /**
   * Whether the span is a repeat. An announcement is one if the span or an earlier announcement has
   * come.
   */
  has({ spanId, open }: Pick<Span, "spanId" | "open">): boolean {
    const isOpen = this.#isOpen.get(spanId);
    return isOpen !== undefined && (open || !isOpen);
  }

  addPiece(ref: number): void {
    this.pieces.add(ref);
  }

  add(span: Span, ref: number, outline?: SpanOutline): void {
    if (!isLogBatch(span)) return this.#addOutline(outline ?? outlineOf(span), ref);
    this.#isOpen.set(span.spanId, span.open);
    this.#logs.add(span, ref);
  }

  /** Takes in a piece that another process has outlined. */
  addOutlined(ref: number, spans: readonly SharedSpan[]): void {
    this.pieces.add(ref);
    for (const { outline, unchecked } of spans) {
      this.#addOutline(outline, ref);
      if (unchecked) (this.#unchecked ??= new Map()).set(outline, unchecked);
    }
  }

  /** The outlines of the latest piece for another process, unless that has to read its logs. */
  shareLatest(ref: number): SharedSpan[] | undefined {
    if (!this.#logs.isEmpty) return undefined;
    const first = this.#refs.findLastIndex((other) => other !== ref) + 1;
    return this.#spans.slice(first)
      .map((outline) => ({ outline, unchecked: this.#unchecked?.get(outline) }));
  }

  /**
   * Keeps only the summary of a trace that came whole. It is held until the next checkpoint, and the
   * garbage collector would have to copy its outlines.
   */
  dropIfWhole(): void {
    if (this.isWorthKeeping || this.#unchecked?.size) return;
    this.#spans = [];
    this.#refs = [];
    this.#dropped = new Set(this.pieces);
  }

  /**
   * Summarises the trace while the spans that were just added are still in memory, if they may hold
   * its question. The outlines remember what was read, so later summaries need not read these spans
   * from the store.
   */
  summarizeEarly(added: readonly Span[], attachments: Attachments): void {
    const all = this.#spans;
    if (all.length > EARLY_SPANS || !this.#logs.isEmpty || this.#dropped?.size) return;
    if (this.#hasCopies) return;
    const head = this.#startOfHead;
    if (
      head !== undefined && added.every(({ start, parentSpanId }) => start > head && parentSpanId)
    ) return;
    const first = all.length - added.length;
    try {
      const reading = readTrace(all, (outline, alone) => {
        const span = added[all.indexOf(outline, first) - first];
        if (span === undefined) throw NOT_IN_MEMORY;
        if (!alone && attachments.mayAttach(span)) {
          (this.#unchecked ??= new Map()).set(outline, attachments.placesOf(span));
        }
        return span;
      });
      const summary = reading.summary();
      this.#summary = { pieces: this.pieces.size, value: summary };
      this.#startOfHead = summary.input === null ? undefined : reading.rows[0].span.start;
    } catch (error) {
      if (error !== NOT_IN_MEMORY) throw error;
      this.#startOfHead = head ?? all[first].start;
    }
  }

  /** Takes in the pieces that it lacks, such as those that another process has stored. */
  async catchUp(pieces: readonly number[], blocks: BlockReader): Promise<void> {
    const isMissing = (ref: number): boolean => !this.pieces.has(ref) || !!this.#dropped?.has(ref);
    const missing = pieces.filter(isMissing);
    if (missing.length === 0) return;
    const spans = await new TraceReader(blocks).read(missing);
    using reader = new ValueReader();
    const outlines = await reader.map(
      spans,
      (span) => isLogBatch(span) ? undefined : outlineOf(span),
    );
    const fresh = new Set(missing.filter(isMissing));
    spans.forEach((span, index) =>
      fresh.has(span.ref) && this.add(span, span.ref, outlines[index])
    );
    for (const ref of fresh) {
      this.pieces.add(ref);
      this.#dropped?.delete(ref);
    }
  }

  /** The summary of these pieces if it is known already. */
  knownSummary(pieces: readonly number[]): StoredSummary | undefined {
    const isCurrent = this.#summary?.pieces === this.pieces.size && this.#isAll(pieces) &&
      !this.#unchecked?.size;
    return isCurrent ? this.#summary!.value : undefined;
  }

  /** The summary of the spans in these pieces, or `undefined` if they have none. */
  async summarize(
    pieces: readonly number[],
    blocks: BlockReader,
    attachments: Attachments,
  ): Promise<StoredSummary | undefined> {
    if (this.#unchecked?.size) await this.#checkAttachments(attachments);
    const known = this.knownSummary(pieces);
    if (known) return known;
    await this.catchUp(pieces, blocks);
    const indexes = this.#indexesIn(pieces);
    if (indexes.length === 0) return undefined;
    const traceReader = new TraceReader(blocks);
    const joined = new Map<string, Span>();
    const asSent = new Map<string, Span>();
    using reader = new ValueReader();
    const logs = this.#logs.among(pieces);
    const fetch = async (refs: readonly number[]): Promise<void> => {
      const looked = (list: number[]): number => this.#addresses.push(list);
      const read = await logs.readSpans(traceReader, refs);
      for (const [span] of read.toReversed()) asSent.set(nameOf(span), span);
      const spans = await reader.map(
        read,
        ([span, logs]) => attachments.join(span, { values: traceReader.values, logs, looked }),
      );
      for (const span of spans.reverse()) joined.set(nameOf(span), span);
    };
    const outdated = indexes.filter((index) => logs.isOutdated(this.#spans[index]));
    if (outdated.length > 0) await fetch(outdated.map((index) => this.#refs[index]));
    await reader.map(outdated, (index) => {
      const span = joined.get(nameOf(this.#spans[index]));
      if (span) logs.setCurrent(this.#spans[index] = outlineOf(span));
    });
    let missed: SpanOutline | undefined;
    const reading = await reader.read(() =>
      readTrace(indexes.map((index) => this.#spans[index]), (asked, alone) => {
        const span = (alone ? asSent : joined).get(nameOf(missed = asked));
        if (span === undefined) throw NOT_IN_MEMORY;
        return span;
      })
    );
    // The pieces of the first two spans that the rules ask for are read alone. After that, all are
    // read.
    for (let misses = 0;; misses++) {
      try {
        return await reader.read(reading.summary);
      } catch (error) {
        if (error !== NOT_IN_MEMORY || misses > 2) throw error;
      }
      await fetch(misses < 2 ? [this.#refs[this.#spans.indexOf(missed!)]] : pieces);
    }
  }

  /** The indexes of the spans in some pieces. Of two copies the first counts, as it does on a page. */
  #indexesIn(pieces: readonly number[]): number[] {
    const refs = this.#refs;
    if (!this.#hasCopies && this.#isAll(pieces)) return [...refs.keys()];
    const places = new Map(pieces.map((ref, place) => [ref, place]));
    const indexes = [...refs.keys().filter((index) => places.has(refs[index]))];
    if (!this.#hasCopies) return indexes;
    // A map keeps the last value of a key, so the latest piece goes first.
    indexes.sort((a, b) => places.get(refs[b])! - places.get(refs[a])!);
    return [...new Map(indexes.map((index) => [nameOf(this.#spans[index]), index])).values()];
  }

  #addOutline(outline: SpanOutline, ref: number): void {
    if (!this.has(outline)) this.#isOpen.set(outline.spanId, outline.open);
    else if (!this.#dropped?.has(ref)) this.#hasCopies = true;
    this.#spans.push(outline);
    this.#refs.push(ref);
  }

  /** Few spans that could have an attachment have one. What was read of those is forgotten. */
  async #checkAttachments(attachments: Attachments): Promise<void> {
    await Promise.all(Array.from(this.#unchecked!, async ([outline, places]) => {
      for (const place of places) {
        const { attributes, addresses } = await attachments.read(place);
        this.#addresses.push(addresses);
        if (attributes.size > 0) outline.answers = this.#summary = undefined;
      }
      this.#unchecked!.delete(outline);
    }));
  }

  #isAll(pieces: readonly number[]): boolean {
    return pieces.length === this.pieces.size && pieces.every((ref) => this.pieces.has(ref));
  }
}

function nameOf({ spanId, open }: Span | SpanOutline): string {
  return `${spanId}${open}`;
}
