import type { ModelPrice } from "@pydantic/genai-prices";
import { Buffer } from "node:buffer";
import { summarizeNotes } from "../../model/notes/note_summary.ts";
import { type Note, toAnnotation } from "../../model/notes/notes.ts";
import { fieldText, spanProvider } from "../../model/reading/fields.ts";
import { nameSegments } from "../../model/reading/list_prices.ts";
import { ownPrices } from "../../model/reading/own_prices.ts";
import { type BareSpan, bareSpan } from "../../model/share/bare_span.ts";
import type { Contents } from "../../model/share/contents.ts";
import { Packer } from "../../model/share/packing.ts";
import { SHARE_LIMITS, ShareError, type ShareRequest } from "../../model/share/request.ts";
import { type Saved, SpanSaver } from "../../model/share/saved.ts";
import { Pacer } from "../../model/span/pacer.ts";
import type { Span } from "../../model/span/span.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import { clip } from "../../model/text/format.ts";
import type { JsonRecord } from "../../model/text/json.ts";
import { outlineOf } from "../../model/trace/outline.ts";
import { readTrace } from "../../model/trace/read_trace.ts";
import { summarize, type TraceRecord } from "../../model/trace/summary.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { exportLines } from "../files/export_traces.ts";
import { spansInFiles } from "../files/spans_in_files.ts";
import { noSuchTrace } from "../http/params.ts";
import { HttpError } from "../http/route.ts";
import { listNotes } from "../store/notes/notes.ts";
import type { Store, StoredTrace } from "../store/store.ts";
import { openTrace } from "../viewer/open_run.ts";
import { Redactor } from "./redact.ts";

const CHUNK_LENGTH = 128 * 1024;

export function tooLarge(what: string): ShareError {
  return new ShareError(
    `That is too much for one file: ${what}. Share a part of it, or export it as JSON Lines.`,
  );
}

function assertWithin(bytes: number, limit: number, how: string): void {
  if (bytes > limit) throw tooLarge(`it is over ${limit / 2 ** 20} MiB ${how}`);
}

/** Gathers the data of a shared file, one trace at a time. See model/share/packing.ts. */
export class FileData {
  readonly records: TraceRecord[] = [];
  readonly #savedAt = Date.now();
  readonly #packer = new Packer();
  readonly #redactor: Redactor;
  readonly #pacer: Pacer;
  /**
   * Each trace is packed twice: as spans for the viewer, and as the lines of an export for
   * `import`. The spans are kept apart, so that they are compressed a few at a time.
   */
  readonly #traceParts: string[] = [];
  readonly #lines: string[] = [];
  readonly #prices = new Map<string, ModelPrice>();
  readonly #people = new Set<string | null>();
  readonly #resourceKeys = new Set<string>();
  readonly #counts = { spans: 0, logs: 0, notes: 0 };
  #jsonBytes = 0;

  constructor(
    private readonly store: Store,
    private readonly request: ShareRequest,
    private readonly signal?: AbortSignal,
  ) {
    this.#redactor = new Redactor(request);
    this.#pacer = new Pacer(signal);
  }

  async add(stored: StoredTrace): Promise<void> {
    const { traceId, lastArrival } = stored;
    const spans = await spansInFiles([() => this.#redactedLines(stored)]);
    const notes = this.#redactor.notes(await listNotes(this.store, traceId));
    using reader = new ValueReader(this.signal);
    const outline = await reader.map(spans, outlineOf);
    const byId = new Map(spans.map((span) => [span.spanId, span]));
    const record: TraceRecord = {
      ...readTrace(outline, ({ spanId }) => byId.get(spanId)!).summary(),
      ...await summarizeNotes(ReadableStream.from(notes)),
      ...{ traceId, lastArrival },
    };
    this.records.push(record);

    const saver = new SpanSaver();
    const packed = await reader.map(spans, (span) => {
      this.#count(span);
      return this.#packer.pack(saver.save(span));
    });
    const [packedNotes, origins] = [notes, saver.origins].map((part) => this.#packer.pack(part));
    this.#traceParts.push(`,{"notes":${packedNotes},"origins":${origins},"spans":[`);
    packed.forEach((span, at) => this.#traceParts.push(at > 0 ? `,${span}` : span));
    this.#traceParts.push("]}");
    for (const note of notes) this.#addNote(note, record);
    this.#people.add(record.user);
  }

  /** Returns the file's data, gzipped and in base64url. */
  async pack(subject: Saved["subject"]): Promise<string> {
    const saved: Saved = {
      subject,
      savedAt: this.#savedAt,
      leftOut: this.request.leaveOut,
      maskCount: this.#redactor.masker.found.filter(Boolean).length,
      prices: [...this.#prices],
      records: this.records,
    };
    const text = ReadableStream.from(this.#chunks(this.#packer.pack(saved)));
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of text.pipeThrough(new CompressionStream("gzip"))) {
      assertWithin(bytes += chunk.length, SHARE_LIMITS.packedBytes, "when compressed");
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString("base64url");
  }

  async *#chunks(saved: string): AsyncGenerator<BufferSource> {
    let [text, bytes] = ["", 0];
    for (const part of this.#parts(saved)) {
      if (part !== null && (text += part).length < CHUNK_LENGTH) continue;
      const chunk = new TextEncoder().encode(text);
      assertWithin(bytes += chunk.length, SHARE_LIMITS.dataBytes, "without its repeats");
      text = "";
      yield chunk;
      await this.#pace();
    }
  }

  /** Yields the data's text in parts, and then null to mark the end. */
  *#parts(saved: string): Generator<string | null> {
    yield "[";
    for (const [at, piece] of this.#packer.pieces.entries()) {
      yield (at > 0 ? "," : "") + JSON.stringify(piece);
    }
    yield `]\n[${saved}`;
    yield* this.#traceParts;
    yield "]";
    for (const line of this.#lines) yield `\n${line}`;
    yield null;
  }

  contents(bytes: number): Contents {
    const { records, request } = this;
    const { found, files, removedFiles, emails } = this.#redactor.masker;
    return {
      ...{ bytes, found, ...this.#counts },
      titles: records.map((record) => clip(traceTitle(summarize(record, this.#savedAt)))),
      thread: records[0].thread,
      modelCalls: records.reduce((sum, { modelCalls }) => sum + modelCalls, 0),
      files: files.size,
      removedFiles: removedFiles.size,
      people: [...this.#people].filter((name) => name !== null),
      emails: [...emails],
      resourceKeys: Array.from(this.#resourceKeys, (key) => clip(key)).sort(),
      leftOut: request.leaveOut,
    };
  }

  async *#redactedLines(stored: StoredTrace): AsyncGenerator<Uint8Array> {
    const bare = this.request.leaveOut.includes("content") ? await this.#bare(stored) : undefined;
    const linesBefore = this.#lines.length;
    for await (const pieces of exportLines(this.store, [stored])) {
      let text = "";
      for (const piece of pieces) {
        assertWithin(
          this.#jsonBytes += Buffer.byteLength(piece),
          SHARE_LIMITS.jsonBytes,
          "as JSON",
        );
        text += piece;
        await this.#pace();
      }
      const sent: JsonRecord = JSON.parse(text);
      if (sent.damage) {
        throw new HttpError(500, "The database is damaged, so the file would lack parts.");
      }
      if (!bare) await this.#redactor.masker.searchLargeFiles(text, this.#pacer);
      await this.#pace();
      const line = this.#redactor.line(sent, bare);
      if (line === null) continue;
      await this.#pace();
      this.#lines.push(this.#packer.pack(line));
      await this.#pace();
      const bytes = Buffer.from(`${JSON.stringify(line)}\n`);
      for (let at = 0; at < bytes.length; at += CHUNK_LENGTH) {
        yield bytes.subarray(at, at + CHUNK_LENGTH);
        await this.#pace();
      }
    }
    if (this.#lines.length === linesBefore) throw noSuchTrace(stored.traceId);
  }

  async #pace(): Promise<void> {
    if (this.#pacer.isDue(true)) await this.#pacer.rest();
  }

  async #bare({ traceId }: StoredTrace): Promise<Map<string, BareSpan>> {
    const { record: { status, thread }, trace } = await openTrace(this.store, traceId);
    const { spanId: outermost } = trace.reading.outer ?? trace.spans[0];
    using reader = new ValueReader(this.signal);
    return new Map(
      await reader.map(trace.spans, (span): [string, BareSpan] => [
        span.spanId,
        bareSpan(span, span.spanId === outermost ? { status, thread } : undefined),
      ]),
    );
  }

  #count(span: Span): void {
    this.#counts.spans++;
    this.#counts.logs += span.events.filter(({ isLog }) => isLog).length;
    for (const key of span.resource.attributes.keys()) this.#resourceKeys.add(key);
    const [model, provider] = [fieldText(span, "model"), spanProvider(span)];
    const prices = model && ownPrices(model, provider);
    if (prices) this.#prices.set(priceName(model, provider), prices);
  }

  #addNote(note: Note, { sessions }: TraceRecord): void {
    this.#counts.notes++;
    this.#people.add(note.author);
    const annotations = [toAnnotation(note, sessions[0] ?? null)];
    this.#lines.push(this.#packer.pack({ resourceSpans: [], annotations }));
  }
}

/** The name that `ownPrices` looks for first. */
function priceName(model: string, provider: string | undefined): string {
  return provider ? [provider, ...nameSegments(model)].join("/") : model.toLowerCase();
}
