import type { Span, SpanEvent, SpanLink } from "../../model/span/span.ts";
import { EncodedAttributes } from "./attributes.ts";
import type { Origin } from "./origin.ts";
import { EVENT, LINK } from "./schema.ts";
import type { ValueCount } from "./value_count.ts";
import type { WireReader } from "./wire_reader.ts";

// These are the protobuf tags of a span's fields: the field's number times 8, plus its wire type.
const TRACE_ID = 10,
  SPAN_ID = 18,
  TRACE_STATE = 26,
  PARENT_ID = 34,
  NAME = 42,
  KIND = 48,
  START = 57,
  END = 65;
const ATTRIBUTE = 74, DROPPED_ATTRIBUTES = 80, EVENT_ITEM = 90, DROPPED_EVENTS = 96;
const LINK_ITEM = 106, DROPPED_LINKS = 112, STATUS = 122, FLAGS = 133;
const STATUS_MESSAGE = 18, STATUS_CODE = 24;

/** The tags that the store needs in order to take a span's bytes apart. */
export const SPAN_TAGS = {
  traceId: TRACE_ID,
  spanId: SPAN_ID,
  parentSpanId: PARENT_ID,
  start: START,
  end: END,
  attribute: ATTRIBUTE,
  droppedAttributes: DROPPED_ATTRIBUTES,
  event: EVENT_ITEM,
  link: LINK_ITEM,
} as const;

/** An event or a link can be sent in two bytes, but takes hundreds in memory once it is read. */
export const MAX_EVENTS_AND_LINKS = 100_000;

export const ZERO_SPAN_ID = "0".repeat(16);

/**
 * A validated span. It keeps the bytes that it was sent as, and decodes its large parts on demand.
 */
export class EncodedSpan implements Span, ValueCount {
  traceId = "";
  spanId = "";
  parentSpanId: string | null = null;
  name = "";
  kind = 0;
  start = 0n;
  end = 0n;
  statusCode = 0;
  statusMessage = "";
  traceState = "";
  flags = 0;
  droppedAttributes = 0;
  droppedEvents = 0;
  droppedLinks = 0;
  eventsAndLinks = 0;
  readonly attributeCount: number;
  readonly valueCount: number;
  readonly attributes: EncodedAttributes;
  readonly byteLength: number;
  readonly #reader: WireReader;
  readonly #position: number;
  #eventPositions: number[] | undefined;
  #linkPositions: number[] | undefined;
  #events: SpanEvent[] | undefined;

  /** Reads the span that the reader has entered. */
  constructor(
    reader: WireReader,
    readonly resource: Origin,
    readonly scope: Origin,
    readonly open: boolean,
  ) {
    const attributes = this.attributes = new EncodedAttributes(reader);
    this.#reader = reader;
    this.#position = reader.pos;
    this.byteLength = reader.len - reader.pos;
    reader.resetCounts();
    while (reader.more) {
      const tag = reader.tag();
      if (tag === ATTRIBUTE) attributes.readPair(tag);
      else this.#readField(reader, tag);
    }
    this.attributeCount = reader.attributeCount;
    this.valueCount = reader.valueCount;
    if (open) this.end = this.start;
  }

  get bytes(): Uint8Array {
    return this.#reader.buf.subarray(this.#position, this.#position + this.byteLength);
  }

  get events(): readonly SpanEvent[] {
    return this.#events ??= this.#eventPositions?.map((at) => this.#reader.at(at, readEvent)) ?? [];
  }

  get links(): readonly SpanLink[] {
    return this.#linkPositions?.map((at) => this.#reader.at(at, readLink)) ?? [];
  }

  #readField(reader: WireReader, tag: number): void {
    if (tag === TRACE_ID) this.traceId = reader.hex();
    else if (tag === SPAN_ID) this.spanId = reader.hex();
    else if (tag === PARENT_ID) {
      const id = reader.hex();
      this.parentSpanId = id === "" || id === ZERO_SPAN_ID ? null : id;
    } else if (tag === NAME) this.name = reader.name();
    else if (tag === KIND) this.kind = reader.int32();
    else if (tag === START) this.start = reader.time();
    else if (tag === END) this.end = reader.time();
    else if (tag === STATUS) this.#readStatus(reader);
    else if (tag === FLAGS) this.flags = reader.fixed32();
    else if (tag === TRACE_STATE) this.traceState = reader.name();
    else if (tag === DROPPED_ATTRIBUTES) this.droppedAttributes = reader.uint32();
    else if (tag === DROPPED_EVENTS) this.droppedEvents = reader.uint32();
    else if (tag === DROPPED_LINKS) this.droppedLinks = reader.uint32();
    else if (
      (tag === EVENT_ITEM || tag === LINK_ITEM) && ++this.eventsAndLinks > MAX_EVENTS_AND_LINKS
    ) reader.skipField(tag);
    else if (tag === EVENT_ITEM) {
      (this.#eventPositions ??= []).push(reader.pos);
      reader.check(EVENT);
    } else if (tag === LINK_ITEM) {
      (this.#linkPositions ??= []).push(reader.pos);
      reader.check(LINK);
    } else reader.skipField(tag);
  }

  #readStatus(reader: WireReader): void {
    const outer = reader.enter();
    while (reader.more) {
      const tag = reader.tag();
      if (tag === STATUS_MESSAGE) this.statusMessage = reader.text();
      else if (tag === STATUS_CODE) this.statusCode = reader.int32();
      else reader.skipField(tag);
    }
    reader.leave(outer);
  }
}

function readEvent(reader: WireReader): SpanEvent {
  const attributes = new EncodedAttributes(reader);
  const event = { name: "", time: 0n, attributes, droppedAttributes: 0 };
  while (reader.more) {
    const tag = reader.tag();
    const field = EVENT.byTag[tag]?.name;
    if (field === "timeUnixNano") event.time = reader.time();
    else if (field === "name") event.name = reader.name();
    else if (field === "attributes") attributes.readPair(tag);
    else if (field === "droppedAttributesCount") event.droppedAttributes = reader.uint32();
    else reader.skipField(tag);
  }
  return event;
}

function readLink(reader: WireReader): SpanLink {
  const attributes = new EncodedAttributes(reader);
  const link = {
    traceId: "",
    spanId: "",
    traceState: "",
    flags: 0,
    attributes,
    droppedAttributes: 0,
  };
  while (reader.more) {
    const tag = reader.tag();
    const field = LINK.byTag[tag]?.name;
    if (field === "traceId" || field === "spanId") link[field] = reader.hex();
    else if (field === "traceState") link.traceState = reader.name();
    else if (field === "flags") link.flags = reader.fixed32();
    else if (field === "attributes") attributes.readPair(tag);
    else if (field === "droppedAttributesCount") link.droppedAttributes = reader.uint32();
    else reader.skipField(tag);
  }
  return link;
}
