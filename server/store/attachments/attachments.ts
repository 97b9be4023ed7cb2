// Data that comes apart from its span is stored as it comes, in any order, and joined to the span
// whenever that is read: for a page, a search, an export or a summary. A source finds attributes
// by what the span says of itself. Logs name their trace, so they are read with its spans.
import protobuf from "protobufjs/minimal.js";
import { Pacer } from "../../../model/span/pacer.ts";
import {
  type Attributes,
  type AttributeValue,
  overlay,
  type Span,
  type SpanEvent,
} from "../../../model/span/span.ts";
import { readValues } from "../../../model/span/value_reader.ts";
import { EncodedSpan, SPAN_TAGS } from "../../otlp/encoded_span.ts";
import { eventsOf } from "../../otlp/log_batch.ts";
import { WireReader } from "../../otlp/wire_reader.ts";
import { Lazy, type LazyValues } from "../spans/lazy.ts";
import type { StoredSpan } from "../spans/stored_span.ts";
import type { Attachment, AttachmentPlace, AttachmentSource } from "./attachment.ts";
import { logsOf, withLogs } from "./logs.ts";

const KEY = 10, VALUE = 18, STRING = 10;
/** What an attachment is reckoned to take in memory before it has been read. */
const USUAL_BYTES = 256 * 1024;

export interface JoinOptions {
  values: LazyValues;
  /** The span's log batches, in the order of their arrival. */
  logs?: readonly StoredSpan[];
  /** Told where the sources have looked. */
  looked?: (addresses: number[]) => void;
}

export class Attachments {
  constructor(private readonly sources: readonly AttachmentSource[]) {}

  mayAttach(span: Span): boolean {
    return this.sources.some((source) => source.mayAttach(span));
  }

  /** One for each source that may have an attachment for the span. */
  placesOf(span: Span): AttachmentPlace[] {
    return this.sources.flatMap((source, at): AttachmentPlace[] =>
      source.mayAttach(span) ? [[at, source.nameOf(span)]] : []
    );
  }

  read([source, name]: AttachmentPlace): Promise<Attachment> {
    return this.sources[source].read(name);
  }

  /** The span with its attachments, which are read when asked for. */
  join(span: StoredSpan, { values, logs = [], looked }: JoinOptions): StoredSpan {
    return this.sources.filter((source) => source.mayAttach(span)).reduce((joined, source) => {
      const attached = new Lazy(`attached ${source.prefixes[0]}`, USUAL_BYTES, async () => {
        const name = await readValues(() => source.nameOf(span));
        const { attributes, addresses } = await source.read(name);
        looked?.(addresses);
        return attributes;
      }, values);
      const attributes = new JoinedAttributes(joined, source, () => attached.get());
      return overlay(joined, { attributes });
    }, withLogs(span, logs));
  }

  /** A joined span with all of its values. Its bytes have the sources' attributes, and no logs. */
  async readWhole(stored: StoredSpan): Promise<EncodedSpan> {
    const logs = new Map<EncodedSpan, SpanEvent[]>();
    const pacer = new Pacer();
    for (const batch of logsOf(stored)) {
      if (pacer.isDue(true)) await pacer.rest();
      // Its events and their times are decoded here, where other requests can come in between.
      const whole = await batch.readWhole();
      const events = eventsOf(whole);
      if (events[0]?.time !== undefined) logs.set(whole, events);
    }
    const span = await this.readWithoutLogs(stored);
    return withLogs(span, [...logs.keys()], (batch) => logs.get(batch)!);
  }

  async readWithoutLogs(stored: StoredSpan): Promise<EncodedSpan> {
    let span = await stored.readWhole();
    for (const source of this.sources.filter((source) => source.mayAttach(span))) {
      const { attributes } = await source.read(source.nameOf(span));
      if (attributes.size === 0) continue;
      const kept = new Set(new JoinedAttributes(span, source, () => attributes).keptKeys());
      const reader = new WireReader(encode(span.bytes, kept, attributes));
      span = new EncodedSpan(reader, span.resource, span.scope, span.open);
    }
    return span;
  }
}

class JoinedAttributes implements Attributes {
  constructor(
    private readonly span: Span,
    private readonly source: AttachmentSource,
    private readonly attached: () => Map<string, string>,
  ) {}

  get size(): number {
    return [...this.keys()].length;
  }

  has(key: string): boolean {
    return this.#isReplaced(key) ? this.attached().has(key) : this.span.attributes.has(key);
  }

  get(key: string): AttributeValue | undefined {
    return this.#isReplaced(key) ? this.attached().get(key) : this.span.attributes.get(key);
  }

  *keys(prefix = ""): Iterable<string> {
    const mayGive = this.source.prefixes.some((own) =>
      own.startsWith(prefix) || prefix.startsWith(own)
    );
    if (!mayGive) return yield* this.span.attributes.keys(prefix);
    yield* this.keptKeys(prefix);
    yield* this.attached().keys();
  }

  /** The span's own keys, less those of the groups that the attachment has. */
  keptKeys(prefix?: string): string[] {
    return [...this.span.attributes.keys(prefix)].filter((key) => !this.#isReplaced(key));
  }

  #isReplaced(key: string): boolean {
    const group = this.source.groupOf(key);
    return group !== undefined && groupsOf(this.attached(), this.source).has(group);
  }
}

const groups = new WeakMap<Map<string, string>, Set<string | undefined>>();

function groupsOf(
  attached: Map<string, string>,
  source: AttachmentSource,
): Set<string | undefined> {
  if (!groups.has(attached)) groups.set(attached, new Set(attached.keys().map(source.groupOf)));
  return groups.get(attached)!;
}

function encode(span: Uint8Array, kept: Set<string>, attached: Map<string, string>): Uint8Array {
  const writer = new protobuf.Writer();
  for (const reader = new WireReader(span); reader.more;) {
    const start = reader.pos;
    const tag = reader.tag();
    const stays = tag !== SPAN_TAGS.attribute || kept.has(reader.at(reader.pos, readKey));
    reader.skipField(tag);
    if (stays) writer.raw(span.subarray(start, reader.pos));
  }
  for (const [key, text] of attached) {
    writer.uint32(SPAN_TAGS.attribute).fork().uint32(KEY).string(key)
      .uint32(VALUE).fork().uint32(STRING).string(text).ldelim().ldelim();
  }
  return writer.finish();
}

function readKey(reader: WireReader): string {
  let key = "";
  while (reader.more) {
    const tag = reader.tag();
    if (tag === KEY) key = reader.name();
    else reader.skipField(tag);
  }
  return key;
}
