import { NODESTEP } from "../../model/conventions/nodestep.ts";
import { textAt } from "../../model/conventions/values.ts";
import type { PauseState } from "../../model/trace/labels.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import { outlineOf } from "../../model/trace/outline.ts";
import { diagramName, graphName } from "../../model/trace/read_trace.ts";
import { summarize, type Summary } from "../../model/trace/summary.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { UNCLAIMED_MS } from "./attachments/attachment.ts";
import { Attachments } from "./attachments/attachments.ts";
import { JournalSource } from "./attachments/journal_source.ts";
import { JournalWriter } from "./attachments/journal_writer.ts";
import { Database, type OpenedKv } from "./kv/database.ts";
import { LostPageError, unlessDeleted, UnusableDatabaseError } from "./kv/errors.ts";
import { openKv, type OpenOptions } from "./kv/open.ts";
import { Ledger } from "./log/ledger.ts";
import { Log } from "./log/log.ts";
import { readCountedBytes } from "./log/stored_bytes.ts";
import { NoteWriter } from "./notes/notes_writer.ts";
import { BlockReader } from "./spans/block_reader.ts";
import { RecentBlocks } from "./spans/recent_blocks.ts";
import type { StoredSpan } from "./spans/stored_span.ts";
import { ChangeFeed } from "./summaries/change_feed.ts";
import type { Changes } from "./summaries/change_history.ts";
import { Indexer } from "./summaries/indexer.ts";
import * as lookups from "./catalog/lookups.ts";
import { findOldest } from "./catalog/oldest.ts";
import { StoredPage } from "./catalog/page.ts";
import { storedSizeOf } from "./catalog/page_format.ts";
import { findPauseStates } from "./catalog/pauses.ts";
import type { Position, StoredTrace } from "./catalog/row.ts";
import {
  scan,
  type ScanOptions,
  type Stretch,
  type VisitOptions,
  visitRows,
} from "./catalog/scan.ts";
import { tick } from "./summaries/updates.ts";
import { TraceSpans } from "./trace_spans.ts";
import { Deleter, type MayDelete } from "./upkeep/deletion.ts";
import { migrate, needsMigration, type OnProgress } from "./upkeep/migration.ts";
import { Packer } from "./writing/packer.ts";
import { type AppendOptions, SpanWriter } from "./writing/span_writer.ts";

export type { Changes, Position, StoredSpan, StoredTrace };

export interface StoreOptions extends OpenOptions {
  /** Told how far the migration of an older database has got. */
  onMigration?: OnProgress;
}

const TRACE_ID = /^[0-9a-f]{32}$/;

/**
 * Traces in Deno KV. Any number of processes may use one database at once. Each read sees all that
 * had been acknowledged when it began.
 *
 * @example
 * ```ts
 * const store = await Store.open("nodeartifact.db");
 * await store.appendSpans(decodeRequest(body).spans);
 * const newest = await store.summarize(await store.listRecords({ limit: 100 }));
 * ```
 */
export class Store {
  /** These are for the other modules of this folder, and for the text search. */
  readonly database: Database;
  readonly log: Log;
  readonly ledger: Ledger;
  readonly blocks: BlockReader;
  readonly attachments: Attachments;
  readonly journalWriter: JournalWriter;
  readonly indexer: Indexer;
  readonly noteWriter: NoteWriter;
  readonly #recent = new RecentBlocks();
  readonly #packer: Packer;
  readonly #writer: SpanWriter;
  readonly #deleter: Deleter;
  readonly #feed: ChangeFeed;

  /**
   * Migrates a database of an older format first.
   *
   * @throws {UnusableDatabaseError}
   */
  static async open(location?: string, options: StoreOptions = {}): Promise<Store> {
    const store = new Store(await openKv(location, options));
    const { database } = store;
    if (options.isSalvaged) store.indexer.recoverAllRows();
    try {
      if (await needsMigration(database)) {
        await migrate(database, store.#writer, options.onMigration);
      }
      await store.noteWriter.indexOlderNotes().catch(database.unlessDamaged);
      return store;
    } catch (cause) {
      store.abandon();
      throw new UnusableDatabaseError(
        `Cannot finish migrating the database. ${(cause as Error).message.replace(/\.$/, "")}. ` +
          "Nothing is lost, and the next start goes on from here.",
        { cause },
      );
    }
  }

  private constructor(opened: OpenedKv) {
    const database = this.database = new Database(opened);
    const blocks = this.blocks = new BlockReader(database);
    const attachments = this.attachments = new Attachments([new JournalSource(database)]);
    this.log = new Log(database);
    this.ledger = new Ledger(database, this.log);
    this.journalWriter = new JournalWriter(database, this.ledger);
    this.indexer = new Indexer({ database, blocks, attachments }, this.log);
    this.noteWriter = new NoteWriter(database, this.log, this.indexer);
    this.#packer = new Packer({ mayUseThread: !opened.remote });
    this.#writer = new SpanWriter(database, this.log, this.indexer, this.#packer, this.#recent);
    this.#deleter = new Deleter(database, this.indexer);
    this.#feed = new ChangeFeed(database, this.log, this.indexer, opened.file?.path ?? null);
  }

  /**
   * Resolves once the spans are durable. A span that is already stored stays as it is. Those of a
   * trace that was deleted lately are left out, and the result has its id.
   */
  appendSpans(spans: Iterable<EncodedSpan>, options?: AppendOptions): Promise<Set<string>> {
    return this.#writer.append(spans, options);
  }

  /** Resolves once every append begun so far has ended. */
  settled(): Promise<void> {
    return this.#writer.settled();
  }

  /** The records of those traces that exist, in the order asked for. */
  getRecords(traceIds: readonly string[]): Promise<StoredTrace[]> {
    return this.indexer.read(async (catalog) => {
      const records: StoredTrace[] = [];
      for (const traceId of traceIds) {
        const record = TRACE_ID.test(traceId) ? await catalog.get(traceId) : undefined;
        if (record?.hasSpans) records.push(record);
      }
      return records;
    });
  }

  /** Newest first. */
  async listRecords(
    { limit, ...options }: ScanOptions & { limit: number },
  ): Promise<StoredTrace[]> {
    const records: StoredTrace[] = [];
    for await (const { matches } of this.scan(options)) {
      if (records.push(...matches.map(({ row }) => row)) >= limit) break;
    }
    records.length = Math.min(records.length, limit);
    return records;
  }

  /** Goes through the matching traces, newest first, in stretches of a few milliseconds' work. */
  async *scan(options: ScanOptions): AsyncGenerator<Stretch> {
    for (let { after } = options;;) {
      try {
        for await (const stretch of scan(await this.indexer.current(), { ...options, after })) {
          after = stretch.reached ?? after;
          yield stretch;
        }
        return;
      } catch (error) {
        if (!(error instanceof LostPageError)) throw error;
      }
    }
  }

  /** The ids of the traces that ended first, among those that ended before a moment. */
  findOldest(limit: number, beforeMs = Infinity): Promise<string[]> {
    return this.indexer.read((catalog) => findOldest(catalog, limit, beforeMs));
  }

  /** In bytes: the file's pages that are in use, or what a KV server holds of spans and summaries. */
  async size(): Promise<number> {
    if (this.database.file) return await this.database.file.usedBytes();
    const { pages } = (await this.indexer.latest()).withoutChanges();
    return pages.values().filter((page) => page instanceof StoredPage).reduce(
      (sum, { bounds }) => sum + storedSizeOf(bounds),
      await readCountedBytes(this.database),
    );
  }

  /** Shows each matching trace to `visit`, in no order. The record is valid only during the call. */
  async visitRecords(options: VisitOptions, visit: (record: StoredTrace) => void): Promise<void> {
    await visitRows(await this.indexer.current(), options, visit);
  }

  /** By trace id, what became of the pauses among some traces. */
  async findPauseStates(
    records: readonly StoredTrace[],
  ): Promise<Map<string, PauseState | undefined>> {
    return await findPauseStates(await this.indexer.latest(), records);
  }

  /** For each of some hex digits, the traces whose id starts with them. */
  async findTraceIds(prefixes: readonly string[], limit: number): Promise<string[][]> {
    return await this.indexer.read((catalog) => lookups.findByPrefixes(catalog, prefixes, limit));
  }

  /** Oldest first. */
  async getThread(thread: string): Promise<StoredTrace[]> {
    return await this.indexer.read((catalog) => lookups.findThread(catalog, thread));
  }

  /** The traces of one of NOOA's sessions, oldest first. */
  async getSession(session: string): Promise<StoredTrace[]> {
    return await this.indexer.read((catalog) => lookups.findSession(catalog, session));
  }

  /** The summaries as they stand now, with the labels that the runs' threads give them. */
  async summarize(records: readonly StoredTrace[]): Promise<Summary[]> {
    const catalog = await this.indexer.latest();
    const summaries: Summary[] = [];
    for (const record of records) {
      this.#feed.expectStall(record);
      summaries.push(summarize(record, Date.now(), await lookups.findRelation(catalog, record)));
    }
    return summaries;
  }

  /** For reading a trace again and again while it grows. Given a reader, it uses no other cache. */
  spansOf(blocks?: BlockReader): TraceSpans {
    const recent = blocks ? undefined : this.#recent;
    return new TraceSpans(this.database, blocks ?? this.blocks, this.attachments, recent);
  }

  /** A trace's spans, without their large values. See {@link TraceSpans.read}. */
  readSpans(record: StoredTrace): Promise<readonly StoredSpan[]> {
    return this.spansOf().read(record);
  }

  /** A span as it was sent, with its attachments. */
  readWhole(span: StoredSpan): Promise<EncodedSpan> {
    return this.attachments.readWhole(span);
  }

  /** The diagram of the latest stored run of a graph. */
  async findDiagram(graph: string | null, service: string | null): Promise<string | null> {
    const name = graphName(graph, service);
    const record = await this.indexer.read((catalog) => lookups.findDiagramTrace(catalog, name));
    const spans = record ? await this.readSpans(record) : [];
    using reader = new ValueReader();
    const diagrams = await reader.map(
      spans,
      (span) =>
        span.attributes.has(NODESTEP.diagram) && diagramName(outlineOf(span)) === name &&
        textAt(span.attributes, NODESTEP.diagram),
    ).catch(unlessDeleted);
    return diagrams?.find(Boolean) || null;
  }

  /** A number that grows with every change. Read it before the data that it is to stand for. */
  async getVersion(): Promise<number> {
    await this.indexer.current();
    return this.indexer.history.version;
  }

  /** A moment, in microseconds, that is after every change seen so far and before every later one. */
  async getTime(): Promise<number> {
    await this.indexer.current();
    return tick();
  }

  /** Yields what any process has changed since a version, until the signal aborts. */
  watchChanges(after: number, signal: AbortSignal): AsyncGenerator<Changes> {
    return this.#feed.watch(after, signal);
  }

  /** Resolves, with how many traces were deleted, once their content is gone. */
  deleteTraces(traceIds: readonly string[], mayDelete?: MayDelete): Promise<number> {
    return this.#deleter.delete(traceIds.filter((traceId) => TRACE_ID.test(traceId)), mayDelete);
  }

  /** Finishes the deletions that a crash cut short, and removes old traces that never got a span. */
  async repair(now: number = Date.now()): Promise<void> {
    await this.#deleter.finishPurges();
    const catalog = await this.indexer.current();
    const isAbandoned = (row: StoredTrace): boolean =>
      !row.hasSpans && now - row.lastArrival > UNCLAIMED_MS;
    const traceIds: string[] = [];
    for (const { number, bounds } of [...catalog.pages.values()]) {
      const view = bounds.hasEmptyRows ? await catalog.open(number) : undefined;
      for (let slot = 0; slot < (view?.count ?? 0); slot++) {
        if (isAbandoned(view!.peek(slot))) traceIds.push(view!.row(slot).traceId);
      }
    }
    if (traceIds.length > 0) await this.deleteTraces(traceIds, isAbandoned);
  }

  /**
   * Writes the filter and the summaries that are only in memory. Without this, they are made again
   * later.
   */
  async flush(): Promise<void> {
    await this.settled();
    await this.#writer.flushFilter().catch(() => {/* The blocks are searched without one. */});
    await this.indexer.flush();
  }

  async close(): Promise<void> {
    await this.flush();
    this.abandon();
  }

  /** Closes without waiting. Appends under way fail, and their senders can try again. */
  abandon(): void {
    this.#packer.endThread();
    this.indexer.close();
    this.#feed.close();
    this.database.close();
  }
}
