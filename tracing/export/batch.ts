import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { Buffer } from "node:buffer";
import { readPositiveEnv } from "../env.ts";

/** The largest request of several spans. It is under nginx's default limit of 1 MiB. */
export const MAX_REQUEST_BYTES = 1_000_000;
/** Batches are filled only to this size, because {@link bytesOf} does not count JSON's escapes. */
export const TARGET_REQUEST_BYTES = 750_000;

const SPAN_OVERHEAD = 256;
const ATTRIBUTE_OVERHEAD = 32;
const SHORT_TEXT = 64;

/** How many spans a request carries at most. */
export function maxBatchSpans(): number {
  return Math.ceil(readPositiveEnv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") ?? 512);
}

/** Roughly how many bytes a span has, in memory and in a request. */
export function bytesOf(span: ReadableSpan): number {
  let bytes = SPAN_OVERHEAD + (span.status.message?.length ?? 0);
  for (const { attributes } of [span, ...span.events, ...span.links]) {
    for (const key in attributes) {
      const text = String(attributes[key]);
      // `byteLength` is a slow native call, so short texts are measured by their length.
      const size = text.length > SHORT_TEXT ? Buffer.byteLength(text) : text.length;
      bytes += ATTRIBUTE_OVERHEAD + key.length + size;
    }
  }
  return bytes;
}

/** Splits items into the lists that make one request each. A larger item goes alone. */
export function* inRequests<T>(items: Iterable<T>, measure: (item: T) => number): Generator<T[]> {
  const maxItems = maxBatchSpans();
  let request: T[] = [];
  let bytes = 0;
  for (const item of items) {
    const size = measure(item);
    if (request.length > 0 && (request.length >= maxItems || bytes + size > TARGET_REQUEST_BYTES)) {
      yield request;
      [request, bytes] = [[], 0];
    }
    request.push(item);
    bytes += size;
  }
  if (request.length > 0) yield request;
}
