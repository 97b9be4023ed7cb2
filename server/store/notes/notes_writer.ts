// A note is a key of its own under its trace's id. Its commit checks only that key, so senders never
// wait for each other, and names the trace in the log, so that the indexer renews the trace's row.
import { isDeepStrictEqual } from "node:util";
import type { Note, NoteContent } from "../../../model/notes/notes.ts";
import { type Database, untilCommitted } from "../kv/database.ts";
import { readDeletions } from "../log/deletions.ts";
import type { Log } from "../log/log.ts";
import { Tombstones } from "../log/tombstones.ts";
import type { Indexer } from "../summaries/indexer.ts";
import { markForWipe } from "../upkeep/wipe.ts";
import { ALL_NOTES, noteId, NOTES_NOT_IN_ROWS, notesOn } from "./notes_keys.ts";

/** Deno KV allows 800 KiB in a commit. */
const BYTES_PER_COMMIT = 600_000;
const MANY_NOTES = 16;
/** A changed page of the catalog is in memory whole until the next checkpoint. */
const MAX_CHANGED_PAGES = 64;

export interface NewNote {
  traceId: string;
  content: NoteContent;
}

export class NoteWriter {
  #changedPages = new Set<number>();
  #checkpoint: Promise<void> | undefined;
  readonly #tombstones: Tombstones;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly indexer: Indexer,
  ) {
    this.#tombstones = new Tombstones(database);
  }

  /** Which of these traces were deleted recently, and have not been imported again. */
  async findDeleted(traceIds: readonly string[]): Promise<Set<string>> {
    await this.#tombstones.catchUp(await readDeletions(this.database));
    return await this.#tombstones.findDeleted(traceIds);
  }

  /** Gives each note as it is stored now: an equal note stays, and so does a later vote. */
  async put(notes: readonly NewNote[]): Promise<Note[]> {
    const made = notes.map(({ traceId, content }) => ({
      id: noteId(content),
      traceId,
      ...content,
    }));
    const stored = new Map<string, Note>();
    for (const note of made) {
      const earlier = stored.get(nameOf(note));
      if (!earlier || replaces(note, earlier)) stored.set(nameOf(note), note);
    }
    for await (const some of this.#inCommits([...stored.values()])) {
      await untilCommitted(() => this.#tryCommit(some, stored));
      // A request with many notes waits for their rows to be indexed. Otherwise the next reader
      // would have to.
      if (made.length >= MANY_NOTES) await this.indexer.current();
    }
    return made.map((note) => stored.get(nameOf(note))!);
  }

  async delete(traceId: string, id: string): Promise<void> {
    const { database } = this;
    const write = database.atomic().delete([...notesOn(traceId), id]);
    await this.#commit(markForWipe(database, write), [traceId]);
    // The trace's stored row has the note's text too.
    await this.indexer.checkpoint();
  }

  /** Puts the notes that an older version stored into their traces' rows. */
  async indexOlderNotes(): Promise<void> {
    const { database } = this;
    if ((await database.get(NOTES_NOT_IN_ROWS)).versionstamp === null) return;
    const traceIds = new Set<string>();
    for await (const { key } of database.scan({ prefix: ALL_NOTES })) traceIds.add(String(key[1]));
    const traces = Array.from(traceIds, (traceId) => ({ traceId }));
    for await (const some of this.#inCommits(traces)) {
      await this.#commit(database.atomic(), some.map(({ traceId }) => traceId));
    }
    await database.commit(database.atomic().delete(NOTES_NOT_IN_ROWS));
  }

  /** Groups changes by their pages, and waits for a checkpoint whenever too many have changed. */
  async *#inCommits<T extends { traceId: string }>(changes: readonly T[]): AsyncGenerator<T[]> {
    const catalog = await this.indexer.latest();
    await catalog.loadKeys();
    const byPage = Map.groupBy(changes, ({ traceId }) => catalog.pagesOf(traceId)[0] ?? 0);
    let some: T[] = [], bytes = 0;
    for (const [page, together] of byPage) {
      for (const change of together) {
        const size = 3 * JSON.stringify(change).length;
        const isFull = some.length === this.database.maxChecks || bytes + size > BYTES_PER_COMMIT;
        if (some.length > 0 && (isFull || !this.#hasRoomFor(page))) {
          yield some;
          [some, bytes] = [[], 0];
        }
        while (!this.#hasRoomFor(page)) await (this.#checkpoint ??= this.#writePages());
        this.#changedPages.add(page);
        some.push(change);
        bytes += size;
      }
    }
    if (some.length > 0) yield some;
  }

  #hasRoomFor(page: number): boolean {
    return this.#changedPages.size < MAX_CHANGED_PAGES || this.#changedPages.has(page);
  }

  async #writePages(): Promise<void> {
    try {
      await this.indexer.checkpoint();
      this.#changedPages = new Set();
    } finally {
      this.#checkpoint = undefined;
    }
  }

  async #tryCommit(notes: readonly Note[], stored: Map<string, Note>): Promise<boolean> {
    const { database } = this;
    const entries = await database.getMany<Note>(
      notes.map(({ traceId, id }) => [...notesOn(traceId), id]),
    );
    const write = database.atomic();
    const changed = new Set<string>();
    entries.forEach((entry, at) => {
      const note = notes[at];
      const isChanged = entry.value === null || replaces(note, entry.value);
      stored.set(nameOf(note), isChanged ? note : entry.value!);
      if (!isChanged) return;
      write.check(entry).set(entry.key, note);
      if (entry.value && !saysTheSame(note, entry.value)) markForWipe(database, write);
      changed.add(note.traceId);
    });
    if (changed.size === 0) return true;
    await database.assertDiskSpace();
    return await this.#commit(write, [...changed]);
  }

  async #commit(write: Deno.AtomicOperation, traceIds: string[]): Promise<boolean> {
    this.log.addNotice(write, { noted: { traceIds, time: Date.now() } });
    return (await this.log.commit(write)).ok;
  }
}

function nameOf({ traceId, id }: Note): string {
  return traceId + id;
}

/** Votes go by when they were cast, for a retry may arrive after a later vote. */
function replaces(note: Note, earlier: Note): boolean {
  return note.isVote === true && Date.parse(note.createdAt) >= Date.parse(earlier.createdAt);
}

/** A vote that is merely sent again leaves nothing to wipe. */
function saysTheSame(a: Note, b: Note): boolean {
  return isDeepStrictEqual({ ...a, createdAt: "" }, { ...b, createdAt: "" });
}
