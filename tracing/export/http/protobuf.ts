// Writes OTLP's ExportTraceServiceRequest. OpenTelemetry's own serializer copies a string one
// character at a time, which for a long conversation takes longer than recording it does.
import type { Attributes, HrTime, Link, SpanContext } from "@opentelemetry/api";
import type { ReadableSpan, TimedEvent } from "@opentelemetry/sdk-trace-base";
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { groupBy } from "../group_by.ts";

type Writer = protobuf.Writer;

/** Wire types. The numbers beside them below are those of the fields in OTLP's `trace.proto`. */
const [VARINT, FIXED64, DELIMITED, FIXED32] = [0, 1, 2, 5];
const HAS_IS_REMOTE = 0x100;
const IS_REMOTE = 0x200;

/** The body of a request that carries `spans`. */
export function encodeProtobuf(spans: ReadableSpan[]): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const [resource, ofResource] of groupBy(spans, (span) => span.resource)) {
    open(writer, 1);
    writeAttributes(open(writer, 1), 1, resource.attributes);
    field(writer, 2, VARINT).uint32(0).ldelim();
    for (const [scope, ofScope] of groupBy(ofResource, (span) => span.instrumentationScope)) {
      open(writer, 2);
      writeText(open(writer, 1), 1, scope.name);
      writeOptional(writer, 2, scope.version).ldelim();
      for (const span of ofScope) writeSpan(open(writer, 2), span).ldelim();
      writeOptional(writer, 3, scope.schemaUrl).ldelim();
    }
    writeOptional(writer, 3, resource.schemaUrl).ldelim();
  }
  return writer.finish();
}

function writeSpan(writer: Writer, span: ReadableSpan): Writer {
  const { parentSpanContext: parent, status } = span;
  const context = span.spanContext();
  writeContext(writer, context);
  if (parent?.spanId) writeId(writer, 4, parent.spanId);
  writeText(writer, 5, span.name);
  field(writer, 6, VARINT).uint32(span.kind + 1);
  writeTime(writer, 7, span.startTime);
  writeTime(writer, 8, span.endTime);
  writeAttributes(writer, 9, span.attributes);
  field(writer, 10, VARINT).uint32(span.droppedAttributesCount);
  for (const event of span.events) writeEvent(open(writer, 11), event).ldelim();
  field(writer, 12, VARINT).uint32(span.droppedEventsCount);
  for (const link of span.links) writeLink(open(writer, 13), link).ldelim();
  field(writer, 14, VARINT).uint32(span.droppedLinksCount);
  writeOptional(open(writer, 15), 2, status.message);
  field(writer, 3, VARINT).uint32(status.code).ldelim();
  return field(writer, 16, FIXED32).fixed32(flags(context.traceFlags, parent?.isRemote));
}

function writeEvent(writer: Writer, event: TimedEvent): Writer {
  writeTime(writer, 1, event.time);
  writeText(writer, 2, event.name);
  writeAttributes(writer, 3, event.attributes);
  return field(writer, 4, VARINT).uint32(event.droppedAttributesCount ?? 0);
}

function writeLink(writer: Writer, { context, attributes, droppedAttributesCount }: Link): Writer {
  writeContext(writer, context);
  writeAttributes(writer, 4, attributes);
  field(writer, 5, VARINT).uint32(droppedAttributesCount ?? 0);
  return field(writer, 6, FIXED32).fixed32(flags(context.traceFlags, context.isRemote));
}

/** A span and a link start with the same three fields. */
function writeContext(writer: Writer, { traceId, spanId, traceState }: SpanContext): void {
  writeId(writer, 1, traceId);
  writeId(writer, 2, spanId);
  writeOptional(writer, 3, traceState?.serialize());
}

function writeAttributes(writer: Writer, number: number, attributes: Attributes = {}): void {
  for (const key of Object.keys(attributes)) {
    writeText(open(writer, number), 1, key);
    writeValue(open(writer, 2), attributes[key]).ldelim().ldelim();
  }
}

/** Writes an `AnyValue`. For null it writes no field. */
function writeValue(writer: Writer, value: unknown): Writer {
  if (typeof value === "string") return writeText(writer, 1, value);
  if (typeof value === "boolean") return field(writer, 2, VARINT).bool(value);
  if (typeof value === "number") {
    return Number.isInteger(value) && Math.abs(value) < 2 ** 63
      ? field(writer, 3, VARINT).int64(value)
      : field(writer, 4, FIXED64).double(value);
  }
  if (value instanceof Uint8Array) return field(writer, 7, DELIMITED).bytes(value);
  if (Array.isArray(value)) {
    open(writer, 5);
    for (const item of value) writeValue(open(writer, 1), item).ldelim();
    return writer.ldelim();
  }
  if (typeof value !== "object" || value === null) return writer;
  writeAttributes(open(writer, 6), 1, value as Attributes);
  return writer.ldelim();
}

function writeTime(writer: Writer, number: number, [seconds, nanos]: HrTime): void {
  const time = BigInt(Math.trunc(seconds)) * 1_000_000_000n + BigInt(Math.trunc(nanos));
  field(writer, number, FIXED64).fixed32(Number(time & 0xffffffffn)).fixed32(Number(time >> 32n));
}

function writeId(writer: Writer, number: number, hex: string): void {
  field(writer, number, DELIMITED).bytes(Buffer.from(hex, "hex"));
}

/** A lone surrogate is not valid UTF-8, and a collector would refuse the whole request for it. */
function writeText(writer: Writer, number: number, text: string): Writer {
  return field(writer, number, DELIMITED).string(text.toWellFormed());
}

function writeOptional(writer: Writer, number: number, text: string | undefined): Writer {
  return text ? writeText(writer, number, text) : writer;
}

function flags(traceFlags: number, isRemote = false): number {
  return traceFlags & 0xff | HAS_IS_REMOTE | (isRemote ? IS_REMOTE : 0);
}

function field(writer: Writer, number: number, wireType: number): Writer {
  return writer.uint32(number << 3 | wireType);
}

/** Starts a nested message, which `ldelim()` ends. */
function open(writer: Writer, number: number): Writer {
  return field(writer, number, DELIMITED).fork();
}
