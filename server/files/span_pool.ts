import { Buffer } from "node:buffer";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import type { Origin } from "../otlp/origin.ts";
import type { Store } from "../store/store.ts";

/** An import is deliberate, so it also brings back a trace that was just deleted. */
export const RESTORING = { restoresDeleted: true };

/** More costs memory and gains no speed. */
const POOL_BYTES = 1280 * 1024;
const LARGE_ORIGIN_BYTES = 176 * 1024;
const POOL_SPANS = 4096;

/**
 * Gathers the spans of many lines into one write, so that a trace's spans are compressed together
 * and a commit serves thousands of them. The file is read on while one write is under way.
 */
export class SpanPool {
  #spans: EncodedSpan[] = [];
  #bytes = 0;
  #writing: Promise<unknown> | undefined;
  /** Each line repeats its resource and scope, but a block need hold them only once. */
  readonly #byContent = new Map<string, Origin>();
  readonly #shared = new Map<Origin, Origin>();

  constructor(private readonly store: Store) {}

  /** A huge resource or scope would multiply in the pool, so such a span is stored by itself. */
  static takes({ resource, scope }: EncodedSpan): boolean {
    return resource.byteLength + scope.byteLength <= LARGE_ORIGIN_BYTES;
  }

  get isFull(): boolean {
    return this.#bytes >= POOL_BYTES || this.#spans.length >= POOL_SPANS;
  }

  add(span: EncodedSpan): void {
    const resource = this.#share("resource", span.resource);
    const scope = this.#share("scope", span.scope);
    this.#spans.push(Object.assign(span, { resource, scope }));
    this.#bytes += span.byteLength;
  }

  /**
   * Has the signature of the store's `appendSpans`, but the spans are committed only once `flush`
   * resolves.
   */
  async appendSpans(spans: Iterable<EncodedSpan>): Promise<Set<string>> {
    for (const span of spans) {
      this.add(span);
      if (this.isFull) await this.write();
    }
    return new Set();
  }

  /** Waits for the previous write, and begins the next. */
  async write(): Promise<void> {
    await this.#writing;
    if (this.#spans.length === 0) return;
    this.#writing = this.store.appendSpans(this.#spans, RESTORING);
    // Whoever waits next gets the error.
    this.#writing.catch(() => {});
    this.#spans = [];
    this.#bytes = 0;
    this.#byContent.clear();
    this.#shared.clear();
  }

  /** Resolves once every span added so far is committed. */
  async flush(): Promise<void> {
    await this.write();
    await this.#writing;
  }

  #share(kind: string, origin: Origin): Origin {
    let shared = this.#shared.get(origin);
    if (shared === undefined) {
      const content = kind + Buffer.concat(origin.fields).toString("latin1");
      shared = this.#byContent.get(content);
      if (shared === undefined) this.#byContent.set(content, shared = origin);
      this.#shared.set(origin, shared);
      // Spans keep their whole line in memory.
      this.#bytes += origin.byteLength;
    }
    return shared;
  }
}
