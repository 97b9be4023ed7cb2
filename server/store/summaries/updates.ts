// Takes log entries into a catalog: adds their pieces to the rows, and makes the summaries again.
import { pricesDigest } from "../../../model/reading/own_prices.ts";
import { Pacer } from "../../../model/span/pacer.ts";
import { RULES_VERSION } from "../../../model/trace/read_trace.ts";
import type { StoredSummary } from "../../../model/trace/summary.ts";
import type { Attachments } from "../attachments/attachments.ts";
import type { Database } from "../kv/database.ts";
import { DamagedError, DeletedError, StoreUnavailableError } from "../kv/errors.ts";
import { readNoteSummary } from "../notes/notes_reader.ts";
import type { LogEntry } from "../log/log.ts";
import { blockOf, type Piece, PIECES_PER_BLOCK, refOf } from "../spans/block.ts";
import type { BlockReader } from "../spans/block_reader.ts";
import { locate } from "../catalog/archive.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { tracesOfSession } from "../catalog/lookups.ts";
import type { OutlineCache } from "./outline_cache.ts";
import { BLANK_ROW } from "../catalog/page_format.ts";
import type { StoredTrace } from "../catalog/row.ts";
import { visitRows } from "../catalog/scan.ts";
import { type OutlinedPiece, readOutlines } from "./shared_outlines.ts";
import type { TraceOutline } from "./trace_outline.ts";

/**
 * An attachment names only its session, so open pages are told that this many of the session's
 * traces have changed.
 */
const ANNOUNCED_TRACES = 64;
const EARLIER_STARTS = 4;
/** Summaries that need a read of the store wait for it together. */
const TRACES_AT_ONCE = 128;
/** Past this many blocks, missing outlines are made from their spans and not read as shared. */
const MAX_MISSING_BLOCKS = 4096;

export interface Sources {
  database: Database;
  blocks: BlockReader;
  attachments: Attachments;
  outlines: OutlineCache;
}

interface Update {
  pieces: [ref: number, piece: OutlinedPiece][];
  arrival: number;
  /** Its outline is out of date, and its spans have to be read again. */
  isStale?: boolean;
  /** When its notes changed, if they have to be read again. */
  noted?: number;
}

let lastTick = 0;

/** Microseconds since the epoch, and never the same twice. */
export function tick(): number {
  return lastTick = Math.max(Date.now() * 1000, lastTick + 1);
}

/** The changes that some log entries, or a reindexing, make to a catalog. */
export class Updates {
  /** The traces that readers should look at again. */
  readonly changed: Set<string> = new Set();
  readonly #updates = new Map<string, Update>();
  /** By the id of their block, the pieces whose outlines other processes have shared. */
  #shared = new Map<number, OutlinedPiece[]>();

  /** `generation` is the outline cache's, taken before the catalog was read. */
  constructor(
    private readonly catalog: Catalog,
    private readonly sources: Sources,
    private readonly generation: number,
  ) {}

  /**
   * `written` has the pieces of the blocks that this process wrote, which saves reading them.
   * `recovered` has the blocks whose traces' rows were lost, along with what those said of notes.
   */
  async addEntries(
    entries: readonly LogEntry[],
    written: ReadonlyMap<number, readonly Piece[]>,
    recovered: ReadonlySet<number>,
  ): Promise<void> {
    const unknown = entries.flatMap(({ id, notice }) => notice || written.has(id) ? [] : id);
    this.#shared = await readOutlines(this.sources.database, unknown);
    const read = new Map(this.#shared);
    const unshared = unknown.filter((id) => !read.has(id));
    await this.sources.blocks.visit(unshared, "stubs", ({ id, pieces }) => read.set(id, pieces), {
      skipsDamaged: true,
    });
    const [sessions, addresses] = [new Set<string>(), new Set<number>()];
    for (const { id, notice } of entries) {
      if (notice === null) {
        (written.get(id) ?? read.get(id))?.forEach((piece, index) => {
          if (piece.kept !== null || piece.traceId === "") return;
          const update = this.#updateOf(piece.traceId, piece.arrival);
          update.pieces.push([refOf(id, index), piece]);
          if (recovered.has(id)) update.noted ??= piece.arrival;
        });
        continue;
      }
      notice.alive?.traceIds.forEach((traceId) => this.#updateOf(traceId, notice.alive!.time));
      notice.noted?.traceIds.forEach((traceId) =>
        this.#updateOf(traceId, 0).noted = notice.noted!.time
      );
      notice.changed?.forEach((traceId) => this.changed.add(traceId));
      notice.sessions?.forEach((session) => sessions.add(session));
      notice.addresses?.forEach((address) => addresses.add(address));
    }
    for (const key of addresses) {
      const test = (row: StoredTrace): boolean => row.addresses.includes(key);
      await visitRows(
        this.catalog,
        { key, test, readsTexts: true },
        ({ traceId }) => this.addStale(traceId),
      );
    }
    for (const session of sessions) await this.#announce(session);
  }

  /** Reads the shared outlines that the changed traces still lack, such as of their earlier pieces. */
  async readMissingOutlines(): Promise<void> {
    const { catalog, sources: { database, outlines } } = this;
    const ids = new Set<number>();
    const pacer = new Pacer();
    for (const [traceId, { pieces, isStale }] of this.#updates) {
      if (pacer.isDue()) await pacer.rest();
      if (pieces.length === 0 && !isStale) continue;
      const known = isStale ? undefined : outlines.get(traceId)?.pieces;
      const earlier = (await catalog.get(traceId))?.pieces ?? [];
      for (const ref of [...earlier, ...pieces.map(([ref]) => ref)].reverse()) {
        const isUnread = !known?.has(ref) && !this.#shared.has(blockOf(ref));
        if (isUnread && ids.size < MAX_MISSING_BLOCKS) ids.add(blockOf(ref));
      }
    }
    for (const [id, pieces] of await readOutlines(database, [...ids])) this.#shared.set(id, pieces);
  }

  /** Has the trace's summary made again from its stored spans. */
  addStale(traceId: string): void {
    this.#updateOf(traceId, 0).isStale = true;
  }

  async apply(): Promise<void> {
    if (this.#updates.size === 0) return;
    const { catalog, sources: { outlines } } = this;
    await catalog.loadKeys();
    const stale = new Set(this.#updates.keys().filter((id) => this.#updates.get(id)!.isStale));
    if (stale.size > 0) outlines.forget((traceId) => stale.has(traceId));
    const pacer = new Pacer();
    const making: Promise<StoredTrace | undefined>[] = [];
    const putMade = async (): Promise<void> => {
      for (const row of await Promise.all(making.splice(0))) {
        if (row === undefined) continue;
        await catalog.put(row);
        this.changed.add(row.traceId);
      }
    };
    for (const [traceId, update] of this.#updates) {
      if (pacer.isDue(update.pieces.length !== 1)) await pacer.rest();
      const old = catalog.pagesOf(traceId).length > 0 ? await catalog.get(traceId) : undefined;
      const row = update.noted !== undefined
        ? this.#rowWithNotes(traceId, old, update, update.noted)
        : (old || update.pieces.length > 0) && this.#rowAfter(traceId, old, update);
      if (!row) continue;
      // `putMade` handles a failure when it awaits this row.
      row.catch(() => {});
      if (making.push(row) === TRACES_AT_ONCE) await putMade();
    }
    await putMade();
  }

  /**
   * A note that arrives before its trace creates the row, so a new trace never has to look for
   * notes.
   */
  async #rowWithNotes(
    traceId: string,
    old: StoredTrace | undefined,
    update: Update,
    time: number,
  ): Promise<StoredTrace | undefined> {
    const notes = await readNoteSummary(this.sources.database, traceId);
    if (old || update.pieces.length > 0) {
      return { ...await this.#rowAfter(traceId, old, update), ...notes };
    }
    if (!notes?.noteTexts.length) return undefined;
    const times = { created: time, lastArrival: time, startUs: time * 1000 };
    return { traceId, ...BLANK_ROW, ...notes, ...times, rules: RULES_VERSION };
  }

  async #rowAfter(
    traceId: string,
    old: StoredTrace | undefined,
    update: Update,
  ): Promise<StoredTrace> {
    const before = old ?? BLANK_ROW;
    const known = old && old.archived > 0 ? await locate(this.sources.database, old) : before;
    const fresh = old
      ? update.pieces.filter(([ref]) => !known.pieces.includes(ref))
      : update.pieces;
    const lastArrival = Math.max(before.lastArrival, update.arrival);
    if (old && fresh.length === 0 && !update.isStale) return { ...old, lastArrival };

    const added = fresh.map(([ref]) => ref);
    const borrowed = withBorrowed(before.borrowed, known.borrowed, fresh);
    const pieces = known.pieces.concat(added);
    const { outlines } = this.sources;
    const outline = outlines.toFill(traceId, this.generation);
    if (this.#shared.size > 0) this.#addShared(outline, pieces);
    const summary = outline.knownSummary(pieces) ?? await this.#summarize(outline, pieces);
    if (fresh.length > 0) outlines.keep(outline, this.generation);
    const created = old ? old.created : update.pieces[0][1].arrival;
    // A trace in which no span has a time is dated by its arrival.
    const startUs = summary ? summary.startUs || created * 1000 : before.startUs;
    const hasMoved = before.hasSpans && startUs !== before.startUs;
    // V8 copies only a leading spread quickly. A second one would make the row a slow hash table.
    return {
      ...summary ?? before,
      traceId,
      startUs,
      rules: RULES_VERSION,
      prices: pricesDigest(),
      hasSpans: before.hasSpans || summary !== undefined,
      created,
      lastArrival,
      pieces: before.archived > 0 ? before.pieces.concat(added) : pieces,
      borrowed,
      archived: before.archived,
      addresses: outline.addresses,
      earlierStarts: hasMoved
        ? before.earlierStarts.concat([[tick(), before.startUs]]).slice(-EARLIER_STARTS)
        : before.earlierStarts,
      noteScores: before.noteScores,
      noteLabels: before.noteLabels,
      noteTexts: before.noteTexts,
    };
  }

  /** Gives an outline those of the pieces that it lacks and that another process has outlined. */
  #addShared(outline: TraceOutline, pieces: readonly number[]): void {
    for (const ref of pieces) {
      if (outline.pieces.has(ref)) continue;
      const spans = this.#shared.get(blockOf(ref))?.[ref % PIECES_PER_BLOCK].spans?.();
      if (spans) outline.addOutlined(ref, spans);
    }
  }

  /** A trace that cannot be read keeps the summary that it had, and holds up no other. */
  async #summarize(outline: TraceOutline, pieces: number[]): Promise<StoredSummary | undefined> {
    try {
      return await outline.summarize(pieces, this.sources.blocks, this.sources.attachments);
    } catch (error) {
      if (error instanceof StoreUnavailableError) throw error;
      if (error instanceof DeletedError || error instanceof DamagedError) return undefined;
      console.error(`Cannot summarise the trace ${outline.traceId}: ${(error as Error).message}`);
    }
  }

  #updateOf(traceId: string, arrival: number): Update {
    let update = this.#updates.get(traceId);
    if (update === undefined) this.#updates.set(traceId, update = { pieces: [], arrival });
    update.arrival = Math.max(update.arrival, arrival);
    return update;
  }

  async #announce(session: string): Promise<void> {
    let left = ANNOUNCED_TRACES;
    for await (const { traceId } of tracesOfSession(this.catalog, session)) {
      this.changed.add(traceId);
      if (--left === 0) return;
    }
  }
}

/** The refs in a row, and those that new pieces borrow and that are not among the `known`. */
function withBorrowed(inRow: number[], known: number[], pieces: Update["pieces"]): number[] {
  if (pieces.every(([, { borrowed }]) => borrowed.length === 0)) return inRow;
  const used = new Set(pieces.flatMap(([, { borrowed }]) => borrowed));
  return [...inRow, ...used.difference(new Set(known))];
}
