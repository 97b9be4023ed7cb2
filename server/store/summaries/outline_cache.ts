import { LRUCache } from "lru-cache";
import { TraceOutline } from "./trace_outline.ts";

const CACHED_BYTES = 16 * 1024 * 1024;

interface Held {
  outline: TraceOutline;
  writers: number;
  /** The value of `releases` when its last writer was done. */
  releasedAt: number;
}

/** The outlines of the traces that are being written, and of those that are likely to grow. */
export class OutlineCache {
  /** Counts the writes that have ended. A sync applies all those that had ended when it began. */
  releases = 0;
  /** Grows whenever traces may have been deleted. */
  generation = 0;
  /** The catalog may not know these traces yet, so they stay whatever their size. */
  readonly #held = new Map<string, Held>();
  readonly #recent = new LRUCache<string, TraceOutline>({
    maxSize: CACHED_BYTES,
    // Even the longest trace must fit, or each of its requests would read all of it.
    sizeCalculation: ({ byteLength }) => Math.min(byteLength, CACHED_BYTES / 2),
  });

  get(traceId: string): TraceOutline | undefined {
    return this.#held.get(traceId)?.outline ?? this.#recent.get(traceId);
  }

  /**
   * An outline for spans that were read since `generation` was taken. If traces may have been deleted
   * meanwhile, it is a new one, because a writer would take the deleted spans for stored ones.
   */
  toFill(traceId: string, generation: number): TraceOutline {
    return (generation === this.generation && this.get(traceId)) || new TraceOutline(traceId);
  }

  /** The trace's outline, an empty one if there is none. It stays until it is released. */
  hold(traceId: string): TraceOutline {
    let held = this.#held.get(traceId);
    if (held === undefined) {
      const outline = this.#recent.get(traceId) ?? new TraceOutline(traceId);
      this.#held.set(traceId, held = { outline, writers: 0, releasedAt: 0 });
      this.#recent.delete(traceId);
    }
    held.writers++;
    return held.outline;
  }

  /**
   * Caches an outline that was read from the store, unless traces may have been deleted since
   * `generation` was taken.
   */
  keep(outline: TraceOutline, generation: number): void {
    const { traceId } = outline;
    if (generation !== this.generation || this.#held.has(traceId)) return;
    if (outline.isWorthKeeping) this.#recent.set(traceId, outline);
  }

  release(outlines: Iterable<TraceOutline>): void {
    this.releases++;
    for (const outline of outlines) {
      const held = this.#held.get(outline.traceId);
      if (held?.outline !== outline) continue;
      held.writers--;
      held.releasedAt = this.releases;
    }
  }

  /** Lets go of the outlines whose writes had all ended when `releases` had this value. */
  settle(releases: number): void {
    for (const [traceId, { outline, writers, releasedAt }] of this.#held) {
      if (writers > 0 || releasedAt > releases) continue;
      this.#held.delete(traceId);
      if (outline.isWorthKeeping) this.#recent.set(traceId, outline);
    }
  }

  get heldCount(): number {
    return this.#held.size;
  }

  forgetDeleted(isDeleted: (traceId: string) => boolean): void {
    this.generation++;
    this.forget(isDeleted);
  }

  forget(isStale: (traceId: string, outline: TraceOutline) => boolean): void {
    for (const [traceId, { outline }] of this.#held) {
      if (!isStale(traceId, outline)) continue;
      outline.isForgotten = true;
      this.#held.delete(traceId);
    }
    for (const [traceId, outline] of [...this.#recent]) {
      if (!isStale(traceId, outline)) continue;
      outline.isForgotten = true;
      this.#recent.delete(traceId);
    }
  }
}
