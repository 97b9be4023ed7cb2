import { toAnnotation } from "../../model/notes/notes.ts";
import { Pacer } from "../../model/span/pacer.ts";
import { stringifyJson } from "../../model/text/json.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { logsToJson, spansToJson } from "../otlp/to_json.ts";
import { unlessDeleted } from "../store/kv/errors.ts";
import { noteReader } from "../store/notes/notes.ts";
import type { Store, StoredSpan, StoredTrace } from "../store/store.ts";

/** As JSON this stays within 1 MiB, the longest line that the Collector reads by default. */
const LINE_SPAN_BYTES = 128 * 1024;
const NOTES_PER_LINE = 16;
const CHUNK_LENGTH = 64 * 1024;

/**
 * Traces as OTLP JSON Lines, read from the store only as fast as they are consumed.
 *
 * Every line is an OTLP request, of spans or of logs. Notes and spans that are still open are in
 * fields of their own, which other receivers ignore, as OTLP demands for unknown fields.
 *
 * @example
 * ```ts
 * const { records } = await selectTraces(store, new URLSearchParams("q=status:failed"));
 * await exportTraces(store, records).pipeTo(file.writable);
 * ```
 */
export function exportTraces(
  store: Store,
  records: Iterable<StoredTrace> | AsyncIterable<StoredTrace>,
  signal?: AbortSignal,
): ReadableStream<Uint8Array<ArrayBuffer>> {
  async function* chunks(): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    const encoder = new TextEncoder();
    let text = "";
    for await (const document of documents(store, records)) {
      signal?.throwIfAborted();
      if ((text += `${document}\n`).length < CHUNK_LENGTH) continue;
      yield encoder.encode(text);
      text = "";
    }
    if (text) yield encoder.encode(text);
  }
  return ReadableStream.from(chunks());
}

async function* documents(
  store: Store,
  records: Iterable<StoredTrace> | AsyncIterable<StoredTrace>,
): AsyncGenerator<string> {
  const notesOn = await noteReader(store);
  for await (const record of records) {
    const source = store.spansOf();
    const spans = await source.read(record);
    for await (const some of inLines(store, spans.filter((span) => !span.open))) {
      yield JSON.stringify(spansToJson(some));
    }
    for await (const some of inLines(store, spans.filter((span) => span.open))) {
      const openResourceSpans = spansToJson(some).resourceSpans;
      yield JSON.stringify({ resourceSpans: [], openResourceSpans });
    }
    yield* logLines(source.logs);
    const annotations = (await notesOn(record.traceId))
      .map((note) => toAnnotation(note, record.sessions[0] ?? null));
    while (spans.length > 0 && annotations.length > 0) {
      yield stringifyJson({
        resourceSpans: [],
        annotations: annotations.splice(0, NOTES_PER_LINE),
      });
    }
  }
}

/** A line for each batch, so that importing it makes the same batch, which is then stored once. */
async function* logLines(batches: readonly StoredSpan[]): AsyncGenerator<string> {
  const pacer = new Pacer();
  for (const stored of batches) {
    if (pacer.isDue(true)) await pacer.rest();
    const batch = await stored.readWhole().catch(unlessDeleted);
    if (batch === undefined) return;
    yield JSON.stringify(logsToJson(batch));
  }
}

async function* inLines(store: Store, spans: readonly StoredSpan[]): AsyncGenerator<EncodedSpan[]> {
  let line: EncodedSpan[] = [];
  let bytes = 0;
  const pacer = new Pacer();
  for (const stored of spans) {
    if (pacer.isDue(true)) await pacer.rest();
    const span = await store.attachments.readWithoutLogs(stored).catch(unlessDeleted);
    if (span === undefined) break;
    const isNewGroup = span.resource !== line.at(-1)?.resource;
    const size = span.byteLength + (isNewGroup ? span.resource.byteLength : 0);
    if (line.length > 0 && bytes + size > LINE_SPAN_BYTES) {
      yield line;
      [line, bytes] = [[], 0];
    }
    line.push(span);
    bytes += size;
  }
  if (line.length > 0) yield line;
}
