import { damageLine } from "../../model/files/damage_line.ts";
import { toAnnotation } from "../../model/notes/notes.ts";
import { Pacer } from "../../model/span/pacer.ts";
import { stringifyJson } from "../../model/text/json.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { logsToJsonText, spansToJsonText } from "../otlp/to_json.ts";
import { DamagedError, DeletedError } from "../store/kv/errors.ts";
import { listNotes, noteReader } from "../store/notes/notes.ts";
import { blockOf } from "../store/spans/block.ts";
import { BlockReader } from "../store/spans/block_reader.ts";
import type { Store, StoredSpan, StoredTrace } from "../store/store.ts";

/** As JSON this stays within 1 MiB, the longest line that the Collector reads by default. */
const LINE_SPAN_BYTES = 128 * 1024;
const NOTES_PER_LINE = 16;
const CHUNK_LENGTH = 64 * 1024;
const REORDERED_TRACES = 4096;

export interface ExportOptions {
  signal?: AbortSignal;
  /**
   * The store was salvaged from a damaged one, so anything that it lacks was lost and not deleted.
   */
  isDamaged?: boolean;
}

/**
 * Traces as OTLP JSON Lines, read from the store only as fast as they are consumed.
 *
 * Every line is an OTLP request, of spans or of logs. Notes and spans that are still open are in
 * fields of their own, which other receivers ignore, as OTLP demands for unknown fields. What
 * is damaged is left out, and then the last line says so.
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
  { signal, isDamaged = false }: ExportOptions = {},
): ReadableStream<Uint8Array<ArrayBuffer>> {
  async function* chunks(): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    const encoder = new TextEncoder();
    let text = "";
    const pacer = new Pacer();
    for await (const pieces of exportLines(store, records, isDamaged)) {
      for (const piece of pieces) {
        signal?.throwIfAborted();
        if (pacer.isDue(true)) await pacer.rest();
        if ((text += piece).length < CHUNK_LENGTH) continue;
        yield encoder.encode(text);
        text = "";
      }
      text += "\n";
    }
    if (text) yield encoder.encode(text);
  }
  return ReadableStream.from(chunks());
}

/** Yields each line in pieces, because one span may make many megabytes of JSON. */
export async function* exportLines(
  store: Store,
  records: Iterable<StoredTrace> | AsyncIterable<StoredTrace>,
  isDamaged = false,
): AsyncGenerator<Iterable<string>> {
  const { database } = store;
  const damageBefore = database.damageCount;
  using blocks = new BlockReader(database, { skipsDamaged: true });
  const notesOn = await noteReader(store).catch(database.unlessDamaged) ??
    ((traceId: string) => listNotes(store, traceId));
  const incomplete: string[] = [];
  for await (const record of Symbol.asyncIterator in records ? byBlock(records) : records) {
    const { traceId, sessions } = record;
    const skippedBefore = blocks.skipped;
    let hasLostParts = false;
    const isIncomplete = (): boolean => hasLostParts || blocks.skipped > skippedBefore;
    /**
     * Returns `undefined` for what is damaged or has just been deleted, and throws any other error.
     */
    const skipIfLost = (error: unknown): undefined => {
      if (isDamaged || error instanceof DamagedError) hasLostParts = true;
      if (!(error instanceof DeletedError)) database.unlessDamaged(error);
    };
    const read = async (stored: StoredSpan): Promise<EncodedSpan | undefined> =>
      await store.attachments.readWithoutLogs(stored).catch(skipIfLost) ??
        (isIncomplete() ? await stored.readRemains() : undefined);

    const source = store.spansOf(blocks);
    const spans = await source.read(record).catch(skipIfLost) ?? [];
    for await (const some of inLines(spans.filter((span) => !span.open), read)) {
      yield spansToJsonText(some);
    }
    for await (const some of inLines(spans.filter((span) => span.open), read)) {
      yield asOpen(spansToJsonText(some));
    }
    // Each batch gets its own line, so that importing it makes the same batch, which is stored only
    // once.
    for (const stored of source.logs) {
      const batch = await stored.readWhole().catch(skipIfLost);
      if (batch) yield logsToJsonText(batch);
    }
    const notes = await notesOn(traceId).catch(skipIfLost) ?? [];
    const annotations = notes.map((note) => toAnnotation(note, sessions[0] ?? null));
    while (spans.length > 0 && annotations.length > 0) {
      yield [stringifyJson({
        resourceSpans: [],
        annotations: annotations.splice(0, NOTES_PER_LINE),
      })];
    }
    if (isDamaged && spans.length < record.spanCount) hasLostParts = true;
    if (isIncomplete()) incomplete.push(traceId);
  }
  if (isDamaged || database.damageCount > damageBefore) yield [damageLine(incomplete)];
}

/** Moves a request's spans to the field for open ones. The first piece has their field's name. */
function* asOpen(request: Generator<string>): Generator<string> {
  yield request.next().value.replace('"resourceSpans":', '"resourceSpans":[],"openResourceSpans":');
  yield* request;
}

/**
 * Reorders the results of a search a window at a time, so that traces which share a block are read
 * one after another. In order of time, each of them could cost the decompression of a whole block.
 */
async function* byBlock(records: AsyncIterable<StoredTrace>): AsyncGenerator<StoredTrace> {
  const window: StoredTrace[] = [];
  const newestFirst = (a: StoredTrace, b: StoredTrace): number =>
    blockOf(b.pieces[0]) - blockOf(a.pieces[0]);
  for await (const record of records) {
    if (window.push(record) === REORDERED_TRACES) yield* window.splice(0).sort(newestFirst);
  }
  yield* window.sort(newestFirst);
}

async function* inLines(
  spans: readonly StoredSpan[],
  read: (stored: StoredSpan) => Promise<EncodedSpan | undefined>,
): AsyncGenerator<EncodedSpan[]> {
  let line: EncodedSpan[] = [];
  let bytes = 0;
  const pacer = new Pacer();
  for (const stored of spans) {
    if (pacer.isDue(true)) await pacer.rest();
    const span = await read(stored);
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
