// A log batch is what one request has logged for one span. It has the shape of a span, so the store
// treats it like one: it is kept once, its repeated text is shared, and it goes with its trace.
//
// Its id is a digest of 16 bytes, which no sender's span can have, and its parent is its span. Each
// record is an event. What differs when a message is logged again, such as the time, is in the
// attribute `headers` and not in the events, so each call's events begin with the last call's bytes.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import protobuf from "protobufjs/minimal.js";
import {
  type Attributes,
  LOG_BODY,
  LOG_SEVERITY,
  type Span,
  type SpanEvent,
} from "../../model/span/span.ts";
import { compare } from "../../model/text/compact.ts";
import type { Member } from "./encode.ts";
import { EncodedSpan, SPAN_TAGS } from "./encoded_span.ts";
import { LogRecord } from "./log_record.ts";
import type { Origin } from "./origin.ts";
import { EVENT, LOG_RECORD, type Message } from "./schema.ts";
import { WireReader } from "./wire_reader.ts";

const HEADERS = "headers";
const ID_BYTES = 16;
const KEY = 10, VALUE = 18, STRING = 10, BYTES = 58;

function tagsOf(message: Message): Record<string, number> {
  return Object.fromEntries(Array.from(message.byName, ([name, { tag }]) => [name, tag]));
}

const [EVENT_TAGS, RECORD_TAGS] = [EVENT, LOG_RECORD].map(tagsOf);

export function isLogBatch({ spanId }: Pick<Span, "spanId">): boolean {
  return spanId.length === 2 * ID_BYTES;
}

/** Records of one tick keep their order, and so do all of them if some have no time. */
export function inOrderOfTime<T extends { time: bigint }>(records: T[]): T[] {
  const areTimed = records.every(({ time }) => time > 0n);
  return areTimed ? records.toSorted((a, b) => compare(a.time, b.time)) : records;
}

/** The batch of some records that have the same span, resource and scope, in order of time. */
export function toLogBatch(records: readonly LogRecord[]): EncodedSpan {
  const [{ traceId, spanId, resource, scope, time }] = records;
  const writer = new protobuf.Writer()
    .uint32(SPAN_TAGS.traceId).bytes(Buffer.from(traceId, "hex"))
    .uint32(SPAN_TAGS.parentSpanId).bytes(Buffer.from(spanId, "hex"));
  writeTime(writer, SPAN_TAGS.start, time);
  writeTime(writer, SPAN_TAGS.end, records.at(-1)!.time);
  writer.uint32(SPAN_TAGS.attribute).fork().uint32(KEY).string(HEADERS)
    .uint32(VALUE).fork().uint32(BYTES).fork();
  for (const record of records) writeHeader(writer.fork(), record).ldelim();
  writer.ldelim().ldelim().ldelim();
  for (const record of records) writeEvent(writer.uint32(SPAN_TAGS.event).fork(), record).ldelim();
  const digest = createHash("sha256").update(writer.buf.subarray(0, writer.pos)).digest();
  writer.uint32(SPAN_TAGS.spanId).bytes(digest.subarray(0, ID_BYTES));
  return new EncodedSpan(new WireReader(writer.finish()), resource, scope, false);
}

/** A record without its ids and attributes. Its body is empty here, since its event has that. */
function writeHeader(writer: protobuf.Writer, record: LogRecord): protobuf.Writer {
  const { severityNumber, severityText, flags, eventName, droppedAttributesCount } = record;
  writeTime(writer, RECORD_TAGS.timeUnixNano, record.timeUnixNano);
  writeTime(writer, RECORD_TAGS.observedTimeUnixNano, record.observedTimeUnixNano);
  if (severityNumber) writer.uint32(RECORD_TAGS.severityNumber).int32(severityNumber);
  if (severityText) writer.uint32(RECORD_TAGS.severityText).string(severityText);
  if (eventName) writer.uint32(RECORD_TAGS.eventName).string(eventName);
  if (flags) writer.uint32(RECORD_TAGS.flags).fixed32(flags);
  if (droppedAttributesCount) {
    writer.uint32(RECORD_TAGS.droppedAttributesCount).uint32(droppedAttributesCount);
  }
  return record.body ? writer.uint32(RECORD_TAGS.body).uint32(0) : writer;
}

/** The record's attributes, then its severity, then its body. */
function writeEvent(writer: protobuf.Writer, record: LogRecord): protobuf.Writer {
  const { name, bytes, severity, body, droppedAttributesCount: dropped } = record;
  const beginPair = (key: string): protobuf.Writer =>
    writer.uint32(EVENT_TAGS.attributes).fork().uint32(KEY).string(key).uint32(VALUE);
  writer.uint32(EVENT_TAGS.name).string(name);
  for (const pair of fieldsOf(bytes, RECORD_TAGS.attributes)) {
    writer.uint32(EVENT_TAGS.attributes).bytes(pair);
  }
  if (severity) beginPair(LOG_SEVERITY).fork().uint32(STRING).string(severity).ldelim().ldelim();
  if (body) beginPair(LOG_BODY).raw(body).ldelim();
  return dropped ? writer.uint32(EVENT_TAGS.droppedAttributesCount).uint32(dropped) : writer;
}

function writeTime(writer: protobuf.Writer, tag: number, time: bigint): void {
  if (time) writer.uint32(tag).fixed32(Number(time & 0xffffffffn)).fixed32(Number(time >> 32n));
}

function readHeaders({ attributes, resource, scope }: Span): LogRecord[] {
  const headers: LogRecord[] = [];
  for (const reader = new WireReader(attributes.get(HEADERS) as Uint8Array); reader.more;) {
    const outer = reader.enter();
    headers.push(new LogRecord(reader, resource as Origin, scope as Origin));
    reader.leave(outer);
  }
  return headers;
}

/**
 * Reads each record's time. `writeHeader` writes the event's time first, or else the observed time.
 */
function readTimes({ attributes }: Span): bigint[] {
  const times: bigint[] = [];
  for (const reader = new WireReader(attributes.get(HEADERS) as Uint8Array); reader.more;) {
    const outer = reader.enter();
    const tag = reader.more ? reader.tag() : 0;
    const hasTime = tag === RECORD_TAGS.timeUnixNano || tag === RECORD_TAGS.observedTimeUnixNano;
    times.push(hasTime ? reader.time() : 0n);
    reader.leave(outer);
  }
  return times;
}

/** A batch's records as events of their span. Asking for their names reads no large value. */
export function eventsOf(batch: Span): SpanEvent[] {
  let times: bigint[] | undefined;
  const timeOf = (index: number): bigint => (times ??= readTimes(batch))[index];
  return batch.events.map((event, index) => new LogEvent(event, index, timeOf));
}

class LogEvent implements SpanEvent {
  readonly name: string;
  readonly isLog = true;

  constructor(
    private readonly event: SpanEvent,
    private readonly index: number,
    private readonly timeOf: (index: number) => bigint,
  ) {
    this.name = event.name;
  }

  get time(): bigint {
    return this.timeOf(this.index);
  }
  get attributes(): Attributes {
    return this.event.attributes;
  }
  get droppedAttributes(): number {
    return this.event.droppedAttributes;
  }
}

/** A batch's records as they were sent. */
export function recordsOf(batch: EncodedSpan): Member[] {
  const { resource, scope } = batch;
  const events = [...fieldsOf(batch.bytes, SPAN_TAGS.event)];
  return readHeaders(batch).map((header, index) => {
    const pairs = [...fieldsOf(events[index], EVENT_TAGS.attributes)];
    const [body] = header.body ? fieldsOf(pairs.pop()!, VALUE) : [];
    if (header.severity) pairs.pop();
    const writer = writeHeader(new protobuf.Writer(), Object.assign(header, { body: undefined }));
    if (body) writer.uint32(RECORD_TAGS.body).bytes(body);
    for (const pair of pairs) writer.uint32(RECORD_TAGS.attributes).bytes(pair);
    const bytes = writer.uint32(RECORD_TAGS.traceId).bytes(Buffer.from(batch.traceId, "hex"))
      .uint32(RECORD_TAGS.spanId).bytes(Buffer.from(batch.parentSpanId!, "hex")).finish();
    return { bytes, byteLength: bytes.length, resource, scope };
  });
}

function* fieldsOf(message: Uint8Array, wanted: number): Generator<Uint8Array> {
  for (const reader = new protobuf.Reader(message); reader.pos < reader.len;) {
    const tag = reader.tag();
    if (tag === wanted) yield reader.bytes();
    else reader.skipType(tag & 7, 0, tag >>> 3);
  }
}
