import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import {
  type Attributes,
  overlay,
  type Resource,
  type Scope,
  type Span,
  type SpanEvent,
  type SpanLink,
} from "../../../model/span/span.ts";
import { readSpans } from "../../otlp/decode.ts";
import { EncodedSpan, SPAN_TAGS } from "../../otlp/encoded_span.ts";
import type { Origin } from "../../otlp/origin.ts";
import { WireReader } from "../../otlp/wire_reader.ts";
import { DeletedError, unlessDeleted } from "../kv/errors.ts";
import type { BlockReader, PieceText } from "./block_reader.ts";
import { moveTimesBack } from "./event_times.ts";
import { Lazy, type LazyValues } from "./lazy.ts";
import { type Extent, readRecipe } from "./recipe.ts";
import { type LazyHole, nameOf, StoredAttributes } from "./stored_attributes.ts";
import type { Hole, Stub } from "./stub.ts";

/** What the spans of one trace are read from. */
export interface SpanSource {
  blocks: BlockReader;
  values: LazyValues;
}

/** A span whose large values stay in the store. Read it inside a `ValueReader`. */
export class StoredSpan implements Span {
  readonly traceId: string;
  readonly spanId: string;
  readonly parentSpanId: string | null;
  readonly start: bigint;
  readonly end: bigint;
  readonly open: boolean;
  readonly holes: readonly LazyHole[];
  readonly #stub: Stub;
  readonly #small: EncodedSpan;
  readonly #attributes: Attributes | undefined;
  readonly #blocks: BlockReader;

  constructor(readonly ref: number, stub: Stub, origins: [Origin, Origin], source: SpanSource) {
    const small = this.#small = new EncodedSpan(new WireReader(stub.bytes), ...origins, stub.open);
    this.#stub = stub;
    this.#blocks = source.blocks;
    ({
      traceId: this.traceId,
      spanId: this.spanId,
      parentSpanId: this.parentSpanId,
      start: this.start,
      end: this.end,
      open: this.open,
    } = small);
    this.holes = stub.holes.map((hole, index) => {
      const { kind, at, length, label } = hole, name = nameOf(hole);
      const fields = new Lazy(name, length, () => this.#readHole(index), source.values);
      return { kind, at, length, label, name, fields };
    });
    const holes = this.holes.filter(holdsAttributes);
    this.#attributes = holes.length > 0 ? new StoredAttributes(small, holes) : undefined;
  }

  /** The decoded stub, or the whole span if it is stored as one value. */
  get #fields(): EncodedSpan {
    return this.holes[0]?.kind === "span" ? this.holes[0].fields.get() : this.#small;
  }
  get name(): string {
    return this.#fields.name;
  }
  get kind(): number {
    return this.#fields.kind;
  }
  get statusCode(): number {
    return this.#fields.statusCode;
  }
  get statusMessage(): string {
    return this.#fields.statusMessage;
  }
  get traceState(): string {
    return this.#fields.traceState;
  }
  get flags(): number {
    return this.#fields.flags;
  }
  get droppedAttributes(): number {
    return this.#fields.droppedAttributes;
  }
  get droppedEvents(): number {
    return this.#fields.droppedEvents;
  }
  get droppedLinks(): number {
    return this.#fields.droppedLinks;
  }
  get resource(): Resource {
    return this.#fields.resource;
  }
  get scope(): Scope {
    return this.#fields.scope;
  }
  get attributes(): Attributes {
    return this.#attributes ?? this.#fields.attributes;
  }

  /** The events' names are known without loading them. */
  get events(): readonly SpanEvent[] {
    const hole = this.holes.find(holdsEvents);
    if (hole === undefined) return this.#fields.events;
    const names: string[] = JSON.parse(Buffer.from(hole.label).toString());
    return names.map((name, index) => new LazyEvent(name, hole.fields, index));
  }

  get links(): readonly SpanLink[] {
    return (this.holes.find(({ kind }) => kind === "links")?.fields.get() ?? this.#fields).links;
  }

  /** What it takes in memory without its large values, roughly. */
  get byteLength(): number {
    return 2 * this.#stub.bytes.length + 400 * this.holes.length + 800;
  }

  /**
   * A view that lists only the keys and events of the stub and of these holes. A search that reads
   * everything listed then loads no other hole.
   */
  narrowedTo(holes: readonly LazyHole[]): Span {
    if (this.holes[0]?.kind === "span") return this;
    const all = this.attributes;
    const some = new StoredAttributes(this.#small, holes.filter(holdsAttributes));
    const attributes: Attributes = {
      get size(): number {
        return all.size;
      },
      has: (key) => all.has(key),
      get: (key) => all.get(key),
      keys: (prefix) => prefix ? all.keys(prefix) : some.keys(),
    };
    const hasEvents = holes.some(holdsEvents);
    return overlay(this, { attributes, events: hasEvents ? this.events : this.#small.events });
  }

  /** The extents of `count` holes, from the one at the index `first` on. */
  async readExtents(first = 0, count: number = this.holes.length): Promise<Extent[][]> {
    const { recipeAt: offset, recipeLength: length, holes } = this.#stub;
    if (holes.length === 0) return [];
    const [text] = (await this.#blocks.readTexts([this.ref])).values();
    const recipe = bytesOf(text, { ref: this.ref, offset, length, overlap: 0 });
    const lengths = holes.map(({ length }) => length);
    const from = lengths.slice(0, first).reduce((sum, length) => sum + length, 0);
    return readRecipe(recipe, this.ref, from, lengths.slice(first, first + count));
  }

  /** The span exactly as it was sent. */
  async readWhole(): Promise<EncodedSpan> {
    const { holes, bytes } = this.#stub;
    if (holes.length === 0) return this.#small;
    if (holes[0].kind === "span") return await this.#readHole(0);
    const extents = await this.readExtents();
    const parts = holes.flatMap((hole, index) => [
      bytes.subarray(holes[index - 1]?.at ?? 0, hole.at),
      ...partsOf(hole, extents[index]),
    ]);
    const whole = await this.readBytes([...parts, bytes.subarray(holes.at(-1)!.at)]);
    let filled = 0;
    for (const { kind, at, length, label } of holes) {
      if (kind === "series") moveTimesBack(whole.subarray(at + filled, at + filled + length));
      filled += kind === "attribute" ? label.length + length : length;
    }
    return this.#decode(whole);
  }

  /** The span without the values that are in damaged blocks. They count as dropped attributes. */
  async readRemains(): Promise<EncodedSpan> {
    const writer = new protobuf.Writer().raw(this.#stub.bytes);
    let dropped = this.#small.droppedAttributes;
    for (const index of this.holes.keys()) {
      const fields = await this.#readHole(index).catch(unlessDeleted);
      if (fields) writer.raw(fields.bytes);
      else dropped++;
    }
    return this.#decode(writer.uint32(SPAN_TAGS.droppedAttributes).uint32(dropped).finish());
  }

  async #readHole(index: number): Promise<EncodedSpan> {
    const hole = this.holes[index];
    const [extents] = await this.readExtents(index, 1);
    const bytes = await this.readBytes(partsOf(hole, extents));
    if (hole.kind === "series") moveTimesBack(bytes);
    return await this.#decode(bytes, hole.kind === "span");
  }

  /** `isRequest` tells that the bytes are a whole request with only this span in it. */
  async #decode(bytes: Uint8Array, isRequest = false): Promise<EncodedSpan> {
    const { resource, scope, open } = this.#small;
    const span: EncodedSpan = isRequest
      ? readSpans(bytes, { open }).next().value
      : new EncodedSpan(new WireReader(bytes), resource, scope, open);
    if (span.attributes.hasUnlistedKeys) await span.attributes.listKeys();
    return span;
  }

  /** Joins the bytes of some extents, each without its overlap, and any bytes between them. */
  async readBytes(parts: readonly Part[]): Promise<Buffer> {
    const extents = parts.filter((part): part is Extent => !(part instanceof Uint8Array));
    const texts = await this.#blocks.readTexts(extents.map(({ ref }) => ref));
    const runs = parts.map((part) =>
      part instanceof Uint8Array ? part : bytesOf(texts.get(part.ref), part)
    );
    const whole = Buffer.allocUnsafe(runs.reduce((sum, { length }) => sum + length, 0));
    runs.reduce((at, run) => (whole.set(run, at), at + run.length), 0);
    return whole;
  }
}

type Part = Uint8Array | Extent;

/** The fields that belong in a hole. */
function partsOf({ kind, label }: Hole, extents: Extent[]): Part[] {
  return kind === "attribute" ? [label, ...extents] : extents;
}

function holdsAttributes({ kind }: LazyHole): boolean {
  return kind === "attribute" || kind === "list";
}

function holdsEvents({ kind }: LazyHole): boolean {
  return kind === "events" || kind === "series";
}

function bytesOf(text: PieceText | undefined, { offset, length, overlap }: Extent): Uint8Array {
  const end = offset + length;
  if (!text || text.kept?.some(([from, to]) => from <= offset && end <= to) === false) {
    throw new DeletedError();
  }
  return text.bytes.subarray(offset + overlap, end);
}

class LazyEvent implements SpanEvent {
  constructor(
    readonly name: string,
    private readonly fields: Lazy<EncodedSpan>,
    private readonly index: number,
  ) {}

  get time(): bigint {
    return this.fields.get().events[this.index].time;
  }
  get attributes(): Attributes {
    return this.fields.get().events[this.index].attributes;
  }
  get droppedAttributes(): number {
    return this.fields.get().events[this.index].droppedAttributes;
  }
}
