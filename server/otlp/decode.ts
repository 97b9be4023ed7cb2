import { EncodedSpan, MAX_EVENTS_AND_LINKS, ZERO_SPAN_ID } from "./encoded_span.ts";
import { OtlpError } from "./errors.ts";
import { MEMBER, Origin } from "./origin.ts";
import { excessOf } from "./value_count.ts";
import { WireReader } from "./wire_reader.ts";

/** The protobuf tag of a request's `resource_spans` or `resource_logs`. */
export const RESOURCE_GROUP = 10;
/** The tag of field 1000, which was `instrumentation_library_spans` in OTLP 0.15 to 0.18. */
const OLD_SCOPE_GROUP = 8002;
const ZERO_TRACE_ID = "0".repeat(32);
const TIME_LIMIT = 2n ** 63n;

export interface DecodeOptions {
  /** Marks the spans as open: they have begun and not yet ended. */
  open?: boolean;
}

/**
 * Yields every span of a protobuf `ExportTraceServiceRequest`, valid or not.
 *
 * @throws {OtlpError} if any part of the bytes cannot be decoded.
 */
export function readSpans(bytes: Uint8Array, options: DecodeOptions = {}): Generator<EncodedSpan> {
  const { open = false } = options;
  return readMembers(
    bytes,
    (reader, resource, scope) => new EncodedSpan(reader, resource, scope, open),
  );
}

/**
 * Calls `read` with the reader inside each span or log record of a protobuf request, and yields the
 * results.
 *
 * @throws {OtlpError} if any part of the bytes cannot be decoded.
 */
export function* readMembers<T>(
  bytes: Uint8Array,
  read: (reader: WireReader, resource: Origin, scope: Origin) => T,
): Generator<T> {
  const reader = new WireReader(bytes);
  try {
    let hasGroups = false;
    for (const _ of enterEach(reader, RESOURCE_GROUP)) {
      hasGroups = true;
      const resource = new Origin(reader, "resource");
      for (const _ of enterEach(reader, MEMBER, OLD_SCOPE_GROUP)) {
        const scope = new Origin(reader, "scope");
        for (const _ of enterEach(reader, MEMBER)) yield read(reader, resource, scope);
      }
    }
    if (!hasGroups && bytes.length > 0) {
      throw new OtlpError("not OTLP protobuf: it has only fields that OTLP does not know");
    }
  } catch (cause) {
    if (cause instanceof OtlpError) throw cause;
    const reason = cause instanceof RangeError ? "a field runs past its end" : String(cause);
    throw new OtlpError(`not OTLP protobuf at byte ${reader.pos}: ${reason}`, { cause });
  }
}

/**
 * Enters each field that has one of two tags, yields while inside it, and skips all other fields.
 */
function* enterEach(reader: WireReader, wanted: number, older = wanted): Generator<void> {
  while (reader.more) {
    const tag = reader.tag();
    if (tag !== wanted && tag !== older) {
      reader.skipField(tag);
      continue;
    }
    const outer = reader.enter();
    yield;
    reader.leave(outer);
  }
}

/** Why these ids cannot name a span, or null if they can. */
export function faultOfIds(span: { traceId: string; spanId: string }): string | null {
  if (span.traceId.length !== 32) {
    return `the trace id has ${span.traceId.length / 2} bytes, not 16`;
  }
  if (span.traceId === ZERO_TRACE_ID) return "the trace id is all zero";
  if (span.spanId.length !== 16) return `the span id has ${span.spanId.length / 2} bytes, not 8`;
  return span.spanId === ZERO_SPAN_ID ? "the span id is all zero" : null;
}

/** Why a span cannot be stored, or null if it can. */
export function rejectionOf(span: EncodedSpan): string | null {
  const fault = faultOfIds(span);
  if (fault !== null) return fault;
  if (span.parentSpanId !== null && span.parentSpanId.length !== 16) {
    return `the parent span id has ${span.parentSpanId.length / 2} bytes, not 0 or 8`;
  }
  if (span.start >= TIME_LIMIT) return "the start time is not between 0 and 2^63 nanoseconds";
  if (span.end >= TIME_LIMIT) return "the end time is not between 0 and 2^63 nanoseconds";
  if (span.eventsAndLinks > MAX_EVENTS_AND_LINKS) {
    return `it has more than the limit of ${MAX_EVENTS_AND_LINKS} events and links`;
  }
  return excessOf(span);
}

export interface DecodedRequest {
  spans: EncodedSpan[];
  /** One reason for each span that was left out. */
  rejections: string[];
}

/** Decodes a whole protobuf request at once. */
export function decodeRequest(bytes: Uint8Array, options?: DecodeOptions): DecodedRequest {
  const decoded: DecodedRequest = { spans: [], rejections: [] };
  for (const span of readSpans(bytes, options)) {
    const rejection = rejectionOf(span);
    if (rejection === null) decoded.spans.push(span);
    else decoded.rejections.push(rejection);
  }
  return decoded;
}
