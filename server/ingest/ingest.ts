import { Pacer } from "../../model/span/pacer.ts";
import { type DecodeOptions, readSpans, rejectionOf } from "../otlp/decode.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import type { Store } from "../store/store.ts";
import { MAX_BODY_BYTES, tooLarge } from "./body.ts";

/** A decoded span takes more memory than a tiny encoded one, so only this many are held at once. */
const SPANS_AT_ONCE = 8192;
/** A huge resource is stored with each of its spans, so it would multiply the work. */
const LARGE_ORIGIN_BYTES = 256 * 1024;
/** A larger span or log record may take long to check, so the clock is read after each. */
export const SLOW_BYTES = 4096;

export interface Ingested {
  /** Spans that are now stored, repeats included. */
  accepted: number;
  /** How many spans were left out, by reason. */
  rejected: Map<string, number>;
}

/**
 * Stores the valid spans of a protobuf request.
 *
 * @throws {OtlpError} before anything is stored, if the request cannot be decoded.
 */
export async function ingest(
  store: Pick<Store, "appendSpans">,
  request: Uint8Array,
  options?: DecodeOptions,
): Promise<Ingested> {
  const result: Ingested = { accepted: 0, rejected: new Map() };
  const spans: EncodedSpan[] = [];
  let repeatedBytes = 0;
  const pacer = new Pacer();
  for (const span of readSpans(request, options)) {
    // Millions of tiny spans take seconds to check.
    if (pacer.isDue(span.byteLength > SLOW_BYTES)) await pacer.rest();
    const reason = rejectionOf(span);
    if (reason !== null) result.rejected.set(reason, (result.rejected.get(reason) ?? 0) + 1);
    else if (++result.accepted <= SPANS_AT_ONCE) spans.push(span);
    const originBytes = span.resource.byteLength + span.scope.byteLength;
    if (originBytes > LARGE_ORIGIN_BYTES && (repeatedBytes += originBytes) > 8 * MAX_BODY_BYTES) {
      throw tooLarge("eight times over, with its large resource counted once for each span");
    }
  }
  const valid = (): IteratorObject<EncodedSpan> =>
    readSpans(request, options).filter((span) => rejectionOf(span) === null);
  const append = async (some: Iterable<EncodedSpan>): Promise<void> =>
    rejectDeleted(result, some, await store.appendSpans(some));
  const count = result.accepted;
  if (count === 0) return result;
  // Spans that stayed in memory during their commit would be most of the collector's work, so any
  // use but the first decodes them again.
  await append({
    [Symbol.iterator]: () =>
      spans.length > 0 ? spans.splice(0).values() : valid().take(SPANS_AT_ONCE),
  });
  if (count <= SPANS_AT_ONCE) return result;

  // Later spans do stay in memory, because finding them again means decoding all before them.
  for (const span of valid().drop(SPANS_AT_ONCE)) {
    if (pacer.isDue(span.byteLength > SLOW_BYTES)) await pacer.rest();
    if (spans.push(span) === SPANS_AT_ONCE) await append(spans.splice(0));
  }
  if (spans.length > 0) await append(spans);
  return result;
}

/** Moves the items of deleted traces, which the store has left out, from accepted to rejected. */
export function rejectDeleted(
  result: Ingested,
  items: Iterable<{ traceId: string }>,
  deleted: ReadonlySet<string>,
): void {
  if (deleted.size === 0) return;
  const reason = "its trace was deleted within the last hour; only an import brings it back";
  const count = [...items].filter(({ traceId }) => deleted.has(traceId)).length;
  result.accepted -= count;
  result.rejected.set(reason, (result.rejected.get(reason) ?? 0) + count);
}

/** Names each cause, as in `2 spans rejected: the span id is all zero`. */
export function describeRejections(rejected: Ingested["rejected"], noun = "span"): string {
  return [...rejected].slice(0, 10)
    .map(([reason, count]) => `${count} ${noun}${count === 1 ? "" : "s"} rejected: ${reason}`)
    .join("; ");
}
