import type { Note } from "../model/notes/notes.ts";
import { usePrices } from "../model/reading/own_prices.ts";
import { DATA_END, DATA_START, unpack } from "../model/share/packing.ts";
import { restoreSpans, type Saved, type SavedTrace } from "../model/share/saved.ts";
import type { Span } from "../model/span/span.ts";
import { relate } from "../model/trace/labels.ts";
import {
  type Relation,
  summarize,
  type Summary,
  type TraceRecord,
} from "../model/trace/summary.ts";

interface Unpacked {
  notes: Note[];
  /** Every value is in memory, so no span has a value that is still to be loaded. */
  spans: (Span & { holes: never[] })[];
}

/** Implements the part of `Store` that the trace, thread and comparison pages read. */
export class FileStore {
  readonly saved: Saved;
  readonly #relations: Map<string, Relation>;
  readonly #unpacked = new Map<string, Unpacked>();

  /** Takes the file's data, including the markers at its start and end. */
  static async open(marked: string): Promise<FileStore> {
    const data = marked.replace(/\s/g, "").slice(DATA_START.length, -DATA_END.length);
    const binary = atob(data.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    const [pieces, [saved, ...traces]] = (await new Response(inflated).text()).split("\n", 2)
      .map((line) => JSON.parse(line));
    return new FileStore(pieces, saved, traces);
  }

  private constructor(
    private readonly pieces: string[],
    saved: unknown,
    private readonly traces: unknown[],
  ) {
    const { subject, records, savedAt, prices } = this.saved = unpack(saved, pieces) as Saved;
    this.#relations = relate(subject === "thread" ? records : [], savedAt);
    usePrices(new Map(prices));
  }

  has(traceId: string | null | undefined): boolean {
    return this.saved.records.some((record) => record.traceId === traceId);
  }

  notesOf(traceId: string): Note[] {
    return this.#trace(traceId).notes;
  }

  getVersion(): Promise<number> {
    return Promise.resolve(0);
  }

  getRecords(traceIds: readonly string[]): Promise<TraceRecord[]> {
    const { records } = this.saved;
    return Promise.resolve(traceIds.flatMap((id) => records.find((r) => r.traceId === id) ?? []));
  }

  findTraceIds(prefixes: readonly string[], limit: number): Promise<string[][]> {
    const ids = this.saved.records.map(({ traceId }) => traceId);
    return Promise.resolve(
      prefixes.map((prefix) => ids.filter((id) => id.startsWith(prefix)).slice(0, limit)),
    );
  }

  /** A file has a whole thread or none of it, because a part could be mistaken for the whole. */
  getThread(): Promise<TraceRecord[]> {
    return Promise.resolve(this.saved.subject === "thread" ? this.saved.records : []);
  }

  summarize(records: readonly TraceRecord[]): Promise<Summary[]> {
    return Promise.resolve(
      records.map((run) => summarize(run, this.saved.savedAt, this.#relations.get(run.traceId))),
    );
  }

  /** The spans are in memory anyway, so they count as one byte in the cache of open traces. */
  spansOf(): { byteLength: number; read(record: TraceRecord): Promise<Span[]> } {
    return { byteLength: 1, read: ({ traceId }) => Promise.resolve(this.#trace(traceId).spans) };
  }

  readWhole(span: Span): Promise<Span> {
    return Promise.resolve(span);
  }

  findDiagram(): Promise<null> {
    return Promise.resolve(null);
  }

  #trace(traceId: string): Unpacked {
    if (!this.#unpacked.has(traceId)) {
      const at = this.saved.records.findIndex((record) => record.traceId === traceId);
      const trace = unpack(this.traces[at], this.pieces) as SavedTrace;
      const spans = restoreSpans(trace).map((span) => ({ ...span, holes: [] }));
      this.#unpacked.set(traceId, { notes: trace.notes, spans });
    }
    return this.#unpacked.get(traceId)!;
  }
}
