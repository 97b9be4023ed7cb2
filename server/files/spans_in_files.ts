// The testing entry loads this file, so it must run on Node 20 and open no store.
import type { Span } from "../../model/span/span.ts";
import { groupBy } from "../../model/text/group_by.ts";
import { decodeRequest } from "../otlp/decode.ts";
import { toLogBatch } from "../otlp/log_batch.ts";
import { readLogRecords } from "../otlp/log_record.ts";
import { withLogs } from "../store/attachments/logs.ts";
import { readFile } from "./read_file.ts";

/**
 * All the spans of some trace files, each once and with its logs, in memory.
 *
 * @throws when any part of a file cannot be read, or there are no spans.
 */
export async function spansInFiles(
  files: readonly (() => AsyncIterable<Uint8Array>)[],
): Promise<Span[]> {
  const [spans, batches] = [new Map<string, Span>(), new Map<string, Span>()];
  const keep = (kept: Map<string, Span>, more: readonly Span[]): void => {
    for (const span of more) {
      const key = span.traceId + span.spanId;
      if (kept.get(key)?.open !== false) kept.set(key, span);
    }
  };
  for (const read of files) {
    for await (const record of readFile(read())) {
      const place = record.line ? `line ${record.line}: ` : "";
      if (record.kind === "problem") throw new Error(place + record.message);
      if (record.kind === "journal") {
        throw new Error(
          "its messages are in a journal. Import it, and name its trace on the server",
        );
      }
      if (record.kind === "logs") {
        const logged = [...readLogRecords(record.request)].filter(({ rejection }) => !rejection);
        const bySpan = groupBy(logged, ({ traceId, spanId }) => traceId + spanId);
        keep(batches, Array.from(bySpan.values(), toLogBatch));
      } else if (record.kind === "spans") {
        const { spans: more, rejections } = decodeRequest(record.request, { open: record.open });
        if (rejections.length > 0) throw new Error(`${place}a span is invalid: ${rejections[0]}`);
        keep(spans, more);
      }
    }
  }
  if (spans.size === 0) throw new Error("it holds no spans");
  const logs = groupBy(batches.values(), ({ traceId, parentSpanId }) => traceId + parentSpanId);
  return Array.from(spans, ([key, span]) => withLogs(span, logs.get(key) ?? []));
}
