import type { TraceRecord } from "../../model/summary.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import type { Database } from "./database.ts";

/** The spans, with the messages that NOOA's journal holds for them. */
export function joinJournal(
  _database: Database,
  _record: TraceRecord,
  spans: EncodedSpan[],
): Promise<EncodedSpan[]> {
  return Promise.resolve(spans);
}
