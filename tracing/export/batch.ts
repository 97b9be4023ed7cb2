import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { readPositiveEnv } from "../env.ts";

/** In characters, each at most 3 bytes: under the request limits of common receivers. */
const MAX_BATCH_SIZE = 1 << 20;
const SPAN_OVERHEAD = 256;

/** How many spans a request carries at most. */
export function maxBatchSpans(): number {
  return Math.ceil(readPositiveEnv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") ?? 512);
}

/** Roughly how much a span weighs, in characters. */
export function sizeOf({ attributes, events }: ReadableSpan): number {
  let size = SPAN_OVERHEAD;
  for (const values of [attributes, ...events.map((event) => event.attributes)]) {
    for (const key in values) size += key.length + String(values[key]).length;
  }
  return size;
}

/** How many of `spans`, from `start` on, go into one request. At least one, if any is left. */
export function batchLength(spans: ReadableSpan[], start = 0): number {
  const most = Math.min(spans.length - start, maxBatchSpans());
  let size = 0;
  for (let length = 0; length < most; length++) {
    size += sizeOf(spans[start + length]);
    if (size > MAX_BATCH_SIZE) return Math.max(1, length);
  }
  return most;
}

/** Splits spans into requests. */
export function* batches(spans: ReadableSpan[]): Generator<ReadableSpan[]> {
  for (let start = 0; start < spans.length;) {
    yield spans.slice(start, start += batchLength(spans, start));
  }
}
