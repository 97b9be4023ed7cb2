// Deleting takes two steps. One commit removes the traces from the catalog and records a purge. The
// purge then removes their content, and can be finished by any process after a crash.
import pLimit from "p-limit";
import { ValueReader } from "../../../model/span/value_reader.ts";
import { sessionOfSpan } from "../../../model/trace/outline.ts";
import { ALL_FILTERS } from "../attachments/journal_keys.ts";
import { type Deletion, purgeJournal } from "../attachments/journal_purge.ts";
import type { Database } from "../kv/database.ts";
import { unlessDeleted } from "../kv/errors.ts";
import { keys } from "../kv/keys.ts";
import { addDeletions, readDeletions } from "../log/deletions.ts";
import { addTombstones } from "../log/tombstones.ts";
import { ALL_WAITING } from "../notes/notes_keys.ts";
import { purgeNotes, purgeWaitingNotes } from "../notes/notes_purge.ts";
import { BlockReader } from "../spans/block_reader.ts";
import type { StoredSpan } from "../spans/stored_span.ts";
import { TraceReader } from "../spans/trace_reader.ts";
import { locate, type Located } from "../catalog/archive.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { Exclusive, Indexer } from "../summaries/indexer.ts";
import { isSessionInUse } from "../catalog/lookups.ts";
import { StoredPage } from "../catalog/page.ts";
import { storedSizeOf } from "../catalog/page_format.ts";
import type { StoredTrace } from "../catalog/row.ts";
import { purgeSpans } from "./purge_spans.ts";
import { markForWipe } from "./wipe.ts";

/** One commit removes at most this many traces, refs of theirs, and bytes of catalog pages. */
const TRACES_PER_PURGE = 256, REFS_PER_PURGE = 2048, PAGE_BYTES_PER_PURGE = 560 * 1024;
/**
 * A purge reads a session's whole journal, so the traces of this many commits are purged together.
 */
const PURGES_AT_ONCE = 64;

interface DeletedTrace extends Located {
  lastArrival: number;
}

/** How many traces of the queue one commit has looked at, and which of them it has removed. */
interface Removal {
  seen: number;
  removed: string[];
}

/** Decides whether to delete a trace, given its row at the moment of deletion. */
export type MayDelete = (row: StoredTrace) => boolean;

export class Deleter {
  /** Purges in one process take turns, so that they do not repeat each other's work. */
  readonly #oneAtATime = pLimit(1);

  constructor(private readonly database: Database, private readonly indexer: Indexer) {}

  /** Resolves, with how many traces were deleted, once their content is gone. */
  async delete(traceIds: readonly string[], mayDelete: MayDelete = () => true): Promise<number> {
    const deleted = await this.#deleteRows(traceIds, mayDelete);
    if (deleted.length === 0) return 0;
    // Spans that were committed just before the deletion may have created their trace again.
    await this.#deleteRows(deleted, mayDelete);
    // The log's entry for the deletion names the traces, and a checkpoint removes that entry.
    await this.indexer.checkpoint();
    await this.database.shrink();
    return deleted.length;
  }

  /** Returns the ids of the traces that it deleted. */
  async #deleteRows(traceIds: readonly string[], mayDelete: MayDelete): Promise<string[]> {
    const catalog = await this.indexer.read(async (catalog) => {
      await catalog.loadKeys();
      return catalog;
    });
    // The traces of one catalog page are deleted together, starting with the oldest page.
    const byPage = Map.groupBy(new Set(traceIds), (traceId) => catalog.pagesOf(traceId)[0] ?? 0);
    const queue = [...byPage].filter(([page]) => page > 0).sort(([a], [b]) => a - b)
      .flatMap(([, ids]) => ids);
    const deleted: string[] = [];
    for (let at = 0; at < queue.length;) {
      const before = deleted.length;
      try {
        for (let count = 0; count < PURGES_AT_ONCE && at < queue.length; count++) {
          const some = queue.slice(at, at + TRACES_PER_PURGE);
          let removal!: Removal;
          await this.indexer.exclusive(async (exclusive) => {
            removal = await this.#remove(exclusive, some, mayDelete);
          });
          at += removal.seen;
          deleted.push(...removal.removed);
        }
      } finally {
        // This also runs after a failure, because on a full disk only a purge frees space.
        if (deleted.length > before) await this.finishPurges();
      }
    }
    return deleted;
  }

  finishPurges(): Promise<void> {
    return this.#oneAtATime(async () => {
      const { database } = this;
      const purges = await database.list<DeletedTrace[]>({ prefix: keys.purges });
      if (purges.length === 0) return;
      // Journals are purged first, because only the spans tell which calls belonged to these
      // traces.
      await this.#purgeSessions(purges.map(({ value }) => value)).catch(database.unlessDamaged);
      for (const { key, value } of purges) {
        // Damaged data cannot be removed, and must not block later purges.
        await this.indexer.read((catalog) => this.#purge(value, catalog))
          .catch(database.unlessDamaged);
        await database.commit(markForWipe(database, database.atomic().delete(key)));
      }
    });
  }

  /** Takes as many of the traces out of the catalog as one commit can. */
  async #remove(
    { catalog, commitWith }: Exclusive,
    traceIds: readonly string[],
    mayDelete: MayDelete,
  ): Promise<Removal> {
    const traces: DeletedTrace[] = [];
    let [seen, refs, pageBytes] = [0, 0, 0];
    for (; seen < traceIds.length; seen++) {
      const row = await catalog.get(traceIds[seen]);
      if (row === undefined || !mayDelete(row)) continue;
      const { traceId, created, archived, pieces, lastArrival } = row;
      refs += pieces.length;
      for (const page of catalog.pagesOf(traceId).map((number) => catalog.pages.get(number))) {
        if (page instanceof StoredPage) pageBytes += 4096 + storedSizeOf(page.bounds);
      }
      if (traces.length > 0 && (refs > REFS_PER_PURGE || pageBytes > PAGE_BYTES_PER_PURGE)) break;
      traces.push({ traceId, created, archived, pieces, borrowed: [], lastArrival });
      await catalog.remove(traceId);
    }
    const ids = traces.map(({ traceId }) => traceId);
    if (traces.length > 0) {
      const before = await readDeletions(this.database);
      const write = this.database.atomic().set(keys.purge(before.value?.count ?? 0), traces);
      addDeletions(write, before, ids);
      addTombstones(write, before, traces);
      await commitWith(write, ids);
    }
    return { seen, removed: ids };
  }

  async #read(
    traces: readonly DeletedTrace[],
  ): Promise<{ blocks: BlockReader; pieces: number[]; spans: StoredSpan[] }> {
    using blocks = new BlockReader(this.database, { skipsDamaged: true });
    const refs = await Promise.all(traces.map((trace) => locate(this.database, trace)));
    const pieces = refs.flatMap(({ pieces }) => pieces);
    return { blocks, pieces, spans: await new TraceReader(blocks).read(pieces) };
  }

  async #purge(traces: readonly DeletedTrace[], catalog: Catalog): Promise<void> {
    const { database } = this;
    const { blocks, pieces, spans } = await this.#read(traces);
    await purgeSpans({ database, blocks, catalog }, new Set(pieces), spans);
    await purgeNotes(database, traces.map(({ traceId }) => traceId));
    for (const { traceId, created, archived } of traces) {
      if (archived > 0) await database.deletePrefix(keys.archive(traceId, created));
    }
  }

  /** Removes what NOOA sent apart from the spans: their journal, and the notes that wait for them. */
  async #purgeSessions(purges: readonly DeletedTrace[][]): Promise<void> {
    const { database } = this;
    const samples = await Promise.all(
      [ALL_FILTERS, ALL_WAITING].map((prefix) => database.list({ prefix }, { limit: 1 })),
    );
    if (samples.flat().length === 0) return;
    const deletions = new Map<string, Deletion>();
    for (const traces of purges) {
      await this.#addSessions(traces, deletions).catch(database.unlessDamaged);
    }
    const isInUse = (session: string): Promise<boolean> =>
      this.indexer.read((catalog) => isSessionInUse(catalog, session));
    for (const [session, deletion] of deletions) {
      await purgeJournal(database, session, deletion, isInUse).catch(database.unlessDamaged);
      await purgeWaitingNotes(database, session, deletion.spanIds, isInUse);
    }
  }

  async #addSessions(
    traces: readonly DeletedTrace[],
    deletions: Map<string, Deletion>,
  ): Promise<void> {
    const arrivals = new Map(traces.map(({ traceId, lastArrival }) => [traceId, lastArrival]));
    using reader = new ValueReader();
    for (const span of (await this.#read(traces)).spans) {
      const session = await reader.read(() => sessionOfSpan(span)).catch(unlessDeleted);
      if (session === undefined) continue;
      const deletion = deletions.get(session) ?? { spanIds: new Set(), lastArrival: 0 };
      deletion.spanIds.add(span.spanId);
      deletion.lastArrival = Math.max(deletion.lastArrival, arrivals.get(span.traceId)!);
      deletions.set(session, deletion);
    }
  }
}
