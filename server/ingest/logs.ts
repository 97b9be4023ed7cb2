import { Pacer } from "../../model/span/pacer.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { inOrderOfTime, toLogBatch } from "../otlp/log_batch.ts";
import { type LogRecord, readLogRecords } from "../otlp/log_record.ts";
import type { Store } from "../store/store.ts";
import { type Ingested, rejectDeleted, SLOW_BYTES } from "./ingest.ts";

/**
 * A decoded record takes more memory than a tiny encoded one, so only this many are held at once.
 * It is also the size of the Collector's batches.
 */
const RECORDS_AT_ONCE = 8192;
/** A batch is made and decoded in one step, so it has no more values than this, or one record. */
const VALUES_PER_BATCH = 100_000;

type BatchSink = Pick<Store, "appendSpans">;

/**
 * Stores the records of a protobuf logs request that name a span, whether that has come or not.
 * The same request always makes the same batches, so a retry adds nothing.
 *
 * @throws {OtlpError} before anything is stored, if the request cannot be decoded.
 */
export async function ingestLogs(sink: BatchSink, request: Uint8Array): Promise<Ingested> {
  const result: Ingested = { accepted: 0, rejected: new Map() };
  const records: LogRecord[] = [];
  const pacer = new Pacer();
  for (const record of readLogRecords(request)) {
    if (pacer.isDue(record.bytes.length > SLOW_BYTES)) await pacer.rest();
    const reason = record.rejection;
    if (reason !== null) result.rejected.set(reason, (result.rejected.get(reason) ?? 0) + 1);
    else if (++result.accepted <= RECORDS_AT_ONCE) records.push(record);
  }
  if (result.accepted === 0) return result;
  const append = async (some: LogRecord[]): Promise<void> =>
    rejectDeleted(result, some, await sink.appendSpans(await toBatches(some, pacer)));
  const hasMore = result.accepted > RECORDS_AT_ONCE;
  await append(records.splice(0));
  if (!hasMore) return result;

  let seen = 0;
  for (const record of readLogRecords(request)) {
    if (pacer.isDue(record.bytes.length > SLOW_BYTES)) await pacer.rest();
    if (record.rejection !== null || ++seen <= RECORDS_AT_ONCE) continue;
    if (records.push(record) === RECORDS_AT_ONCE) await append(records.splice(0));
  }
  await append(records);
  return result;
}

async function toBatches(records: LogRecord[], pacer: Pacer): Promise<EncodedSpan[]> {
  const batches: EncodedSpan[] = [];
  for (const ofScope of Map.groupBy(records, ({ scope }) => scope).values()) {
    for (const ofSpan of Map.groupBy(ofScope, ({ traceId, spanId }) => traceId + spanId).values()) {
      for (const some of splitByValueCount(inOrderOfTime(ofSpan))) {
        if (pacer.isDue(true)) await pacer.rest();
        batches.push(toLogBatch(some));
      }
    }
  }
  return batches;
}

function* splitByValueCount(records: readonly LogRecord[]): Generator<LogRecord[]> {
  let group: LogRecord[] = [];
  let values = 0;
  for (const record of records) {
    const size = Math.max(record.attributeCount, record.valueCount);
    if (group.length > 0 && values + size > VALUES_PER_BATCH) {
      yield group;
      [group, values] = [[], 0];
    }
    group.push(record);
    values += size;
  }
  yield group;
}
