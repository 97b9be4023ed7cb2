import { threadOf } from "../../model/trace/facts.ts";
import { summarize, type Summary, type TraceRecord } from "../../model/trace/summary.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { BatchWriter } from "./batch_writer.ts";
import { BlockReader } from "./block_reader.ts";
import { byPosition, Catalog, readRecords, type StoredTrace } from "./catalog.ts";
import { ChangeFeed } from "./change_feed.ts";
import { Database } from "./database.ts";
import { findDiagram } from "./diagrams.ts";
import { joinJournal } from "./journal.ts";
import { keys, type Position, toHex } from "./keys.ts";
import { type Changes, Ledger } from "./ledger.ts";
import { type OpenedKv, openKv, type OpenOptions } from "./open.ts";
import { Packer } from "./packer.ts";
import { deleteTraces, finishPurges } from "./purge.ts";
import { discardAbandoned } from "./staging.ts";
import { markedThreads, unmarkIfEmpty } from "./thread_marks.ts";
import { WriteQueue } from "./write_queue.ts";

export interface Trace {
  summary: Summary;
  record: StoredTrace;
  spans: EncodedSpan[];
}

export interface ListRange {
  limit: number;
  /** Continues after this trace. */
  after?: Position;
}

const TRACE_ID = /^[0-9a-f]{32}$/;

/**
 * Traces in Deno KV. Any number of processes may use one database at once.
 *
 * @example
 * ```ts
 * const store = await Store.open("nodeartifact.db");
 * await store.appendSpans(decodeRequest(body).spans);
 * const newest = await store.summarize(await store.listRecords({ limit: 100 }));
 * ```
 */
export class Store {
  /** For the other modules of this folder. */
  readonly database: Database;
  readonly ledger: Ledger;
  readonly blocks: BlockReader;
  readonly #packer: Packer;
  readonly #queue: WriteQueue;
  readonly #feed: ChangeFeed;
  readonly #catalog: Catalog;

  /** @throws {UnusableDatabaseError} */
  static async open(location?: string, options?: OpenOptions): Promise<Store> {
    return new Store(await openKv(location, options));
  }

  private constructor(opened: OpenedKv) {
    this.database = new Database(opened);
    this.ledger = new Ledger(this.database);
    this.blocks = new BlockReader(this.database);
    // With a remote database, its round trip sets the pace.
    this.#packer = new Packer({ mayUseThread: !opened.remote });
    this.#queue = new WriteQueue(new BatchWriter(this.database, this.ledger), this.#packer);
    this.#feed = new ChangeFeed(this.database, this.ledger, opened.file);
    this.#catalog = new Catalog(this.database, this.ledger);
  }

  /** Resolves once the spans are durable. A span that is already stored stays as it is. */
  appendSpans(spans: readonly EncodedSpan[]): Promise<void> {
    return this.#queue.append(spans);
  }

  /** Resolves once every append begun so far has ended. */
  settled(): Promise<void> {
    return this.#queue.settled();
  }

  /** The records of those traces that exist, in the order asked for. */
  getRecords(traceIds: readonly string[]): Promise<StoredTrace[]> {
    return readRecords(this.database, traceIds.filter((traceId) => TRACE_ID.test(traceId)));
  }

  async getSummary(traceId: string): Promise<Summary | null> {
    return (await this.summarize(await this.getRecords([traceId])))[0] ?? null;
  }

  async getTrace(traceId: string): Promise<Trace | null> {
    const [record] = await this.getRecords([traceId]);
    if (record === undefined) return null;
    const [[summary], spans] = await Promise.all([this.summarize([record]), this.getSpans(record)]);
    return spans.length === 0 ? null : { summary, record, spans };
  }

  /** In order of arrival, then the spans that are still open. Empty if the trace was just deleted. */
  async getSpans(record: StoredTrace): Promise<EncodedSpan[]> {
    return await joinJournal(this.database, record, await this.blocks.readTrace(record));
  }

  /** Newest first. */
  async listRecords({ limit, after }: ListRange): Promise<StoredTrace[]> {
    // A longer key sorts just after its prefix.
    const range = after === undefined ? {} : { start: [...keys.start(after), 0] };
    const records = await this.#recordsIn({ prefix: keys.starts, ...range }, { limit });
    return records.sort(byPosition);
  }

  /** The traces whose id starts with these hex digits. */
  async findTraceIds(prefix: string, limit: number): Promise<string[]> {
    if (!/^[0-9a-f]{1,32}$/.test(prefix)) return [];
    const start = keys.trace(prefix.padEnd(32, "0"));
    const end = [...keys.trace(prefix.padEnd(32, "f")), 0];
    return (await this.database.list({ start, end }, { limit })).map(({ key }) => toHex(key[1]));
  }

  /** Every record, newest first. The first call reads them all; later ones only what changed. */
  getCatalog(): Promise<readonly StoredTrace[]> {
    return this.#catalog.read();
  }

  /** The traces of a thread or session, oldest first. */
  async getThread(thread: string): Promise<StoredTrace[]> {
    return (await this.#recordsIn({ prefix: keys.thread(thread) }))
      .filter(({ facts }) => threadOf(facts) === thread)
      .sort((a, b) => byPosition(b, a));
  }

  /** Reads the few threads whose runs label each other. */
  async summarize(records: readonly TraceRecord[]): Promise<Summary[]> {
    const marked = await markedThreads(this.database, records);
    const threads = new Map<string | null, StoredTrace[]>(
      await Promise.all(marked.map(async (name) => [name, await this.getThread(name)] as const)),
    );
    const now = Date.now();
    return records.map((record) =>
      summarize(record, { now, thread: threads.get(threadOf(record.facts)) })
    );
  }

  /** The diagram of the latest stored run of a graph. */
  findDiagram(graph: string | null, service: string | null): Promise<string | null> {
    return findDiagram(this.database, graph, service, async (traceId) => {
      const [record] = await this.getRecords([traceId]);
      return record ? await this.getSpans(record) : [];
    });
  }

  /** A number that grows with every change. Read it before the data that it is to stand for. */
  getVersion(): Promise<number> {
    return this.ledger.getVersion();
  }

  /** Yields what any process has changed since a version, until the signal aborts. */
  watchChanges(after: number, signal: AbortSignal): AsyncGenerator<Changes> {
    return this.#feed.watch(after, signal);
  }

  /** Resolves, with how many of the traces existed, once their content is gone. */
  async deleteTraces(traceIds: readonly string[]): Promise<number> {
    const records = await this.getRecords(traceIds);
    const deleted = await deleteTraces(
      this.database,
      this.ledger,
      records.map((one) => one.traceId),
    );
    for (const thread of await markedThreads(this.database, records)) {
      await unmarkIfEmpty(this.database, this.ledger, thread);
    }
    return deleted;
  }

  /** Finishes the deletions, and removes the half-written blocks, that a crash left behind. */
  async repair(now: number = Date.now()): Promise<void> {
    await finishPurges(this.database);
    await discardAbandoned(this.database, now);
  }

  async close(): Promise<void> {
    await this.settled();
    this.abandon();
  }

  /** Closes without waiting. Appends under way fail, and their senders can try again. */
  abandon(): void {
    this.#packer.rest();
    this.#feed.close();
    this.database.close();
  }

  async #recordsIn(
    index: Deno.KvListSelector,
    options?: { limit: number },
  ): Promise<StoredTrace[]> {
    const entries = await this.database.list(index, options);
    return await this.getRecords([...new Set(entries.map(({ key }) => toHex(key.at(-1)!)))]);
  }
}
