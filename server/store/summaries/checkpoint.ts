// A checkpoint writes the changed pages, and then removes the log entries that they have taken in.
// Taking an entry in twice changes nothing, so a checkpoint may stop after any of its commits.
import { Pacer } from "../../../model/span/pacer.ts";
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { COMMIT_BYTES, setParts } from "../kv/parts.ts";
import { countOf, removeEntry } from "../log/log.ts";
import { archiveChunk, needsArchiving } from "../catalog/archive.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { ChangedPage } from "../catalog/page.ts";
import type { PageCache } from "../catalog/page_cache.ts";
import { type PackedPage, packPage, SECTIONS } from "../catalog/page_format.ts";

const KEPT_CHANGES = 256;
const PAGES_PER_COMMIT = 32;
const ENTRIES_PER_COMMIT = 256;

export interface CatalogHead {
  version: number;
  lastPage: number;
}

export type HeadEntry = Deno.KvEntryMaybe<CatalogHead>;

/**
 * The catalog's head, and the count of commits. A damaged count is NaN, which never looks
 * unchanged.
 */
export async function readHead(database: Database): Promise<{ head: HeadEntry; commits: number }> {
  const [head, counter] = await database.getReadable<CatalogHead>([keys.catalog, keys.commits]);
  return {
    head: head ?? { key: keys.catalog, value: null, versionstamp: null },
    commits: counter ? countOf(counter.value) : NaN,
  };
}

/** Another process has written the catalog since this one read it. */
export class OvertakenError extends Error {}

/** Writes one catalog's changes. Each commit checks and advances the catalog's head. */
export class Checkpoint {
  constructor(
    private readonly database: Database,
    private readonly cache: PageCache,
    private readonly catalog: Catalog,
    public head: HeadEntry,
  ) {}

  /** Calls `removed` with the log entries that each commit has removed. */
  async write(
    entries: (number | string)[],
    removed: (ids: (number | string)[]) => void,
  ): Promise<void> {
    // Later pages are written first, so that a row which has moved is in its new page before it
    // leaves the old.
    const changed = this.catalog.changedPages().sort((a, b) => b.number - a.number);
    const pacer = new Pacer();
    let pages = new Map<ChangedPage, PackedPage | null>();
    let bytes = 0;
    for (const page of changed) {
      if (pacer.isDue(true)) await pacer.rest();
      await this.#archive(page);
      const packed = pack(page);
      if (
        pages.size === PAGES_PER_COMMIT || (pages.size > 0 && bytes + sizeOf(packed) > COMMIT_BYTES)
      ) {
        await this.#commit(this.database.atomic(), pages);
        [pages, bytes] = [new Map(), 0];
      }
      pages.set(page, packed);
      bytes += sizeOf(packed);
    }
    while (pages.size > 0 || entries.length > 0) {
      const ids = entries.splice(0, ENTRIES_PER_COMMIT);
      await this.#commit(
        ids.reduce(removeEntry, this.database.atomic()),
        pages,
      );
      removed(ids);
      pages = new Map();
    }
  }

  /** Writes the changed pages together with `write`. The caller sees to it that they fit. */
  writeWith(write: Deno.AtomicOperation, commit: Database["commit"]): Promise<void> {
    return this.#commit(
      write,
      new Map(this.catalog.changedPages().map((page) => [page, pack(page)])),
      commit,
    );
  }

  async #archive(page: ChangedPage): Promise<void> {
    for (let row of page.rows.filter(needsArchiving)) {
      while (needsArchiving(row)) {
        const write = this.database.atomic().check(this.head);
        row = archiveChunk(write, row);
        if (!(await this.database.commit(write)).ok) throw new OvertakenError();
        page.put(row);
      }
    }
  }

  async #commit(
    write: Deno.AtomicOperation,
    pages: Map<ChangedPage, PackedPage | null>,
    commit: Database["commit"] = (write) => this.database.commit(write),
  ): Promise<void> {
    const numbers = Array.from(pages.keys(), ({ number }) => number);
    const head = setHead(write, this.head, this.catalog.lastPage, numbers);
    for (const [{ number, stored }, packed] of pages) {
      if (packed) write.set(keys.page(number), packed.header);
      else write.delete(keys.page(number));
      for (const section of SECTIONS) {
        const bytes = packed?.stored[section] ?? new Uint8Array();
        setParts(write, keys.section(section, number), bytes, stored?.bounds.sizes[section]?.[0]);
      }
    }
    const result = await commit(write);
    if (!result.ok) throw new OvertakenError();
    const { versionstamp } = result;
    this.head = { key: keys.catalog, value: head, versionstamp };
    for (const [{ number }, packed] of pages) {
      this.catalog.replace(
        number,
        packed ? this.cache.written(number, packed, versionstamp) : undefined,
      );
    }
  }
}

/** Adds the next head to a commit, which fails unless the head is still `before`. */
function setHead(
  write: Deno.AtomicOperation,
  before: HeadEntry,
  lastPage: number,
  changedPages: number[],
): CatalogHead {
  const head = { version: (before.value?.version ?? 0) + 1, lastPage };
  write.check(before).set(keys.catalog, head)
    .set(keys.catalogChange(head.version), changedPages)
    .delete(keys.catalogChange(head.version - KEPT_CHANGES));
  return head;
}

/** Writes the next head, with no page. Null if another process has written the catalog first. */
export async function advanceHead(
  database: Database,
  before: HeadEntry,
  lastPage: number,
): Promise<HeadEntry | null> {
  const write = database.atomic();
  const value = setHead(write, before, lastPage, []);
  const result = await database.commit(write);
  return result.ok ? { key: keys.catalog, value, versionstamp: result.versionstamp } : null;
}

function pack({ rows }: ChangedPage): PackedPage | null {
  return rows.length > 0 ? packPage(rows) : null;
}

function sizeOf(packed: PackedPage | null): number {
  return packed ? SECTIONS.reduce((sum, section) => sum + packed.stored[section].length, 2600) : 0;
}

/** The pages that other processes have written since `before`, or null if that is not known. */
export async function changedSince(
  database: Database,
  before: HeadEntry,
  latest: HeadEntry,
): Promise<number[] | null> {
  const [from, to] = [before, latest].map(({ value }) => (value?.version ?? 0) + 1);
  if (to <= from || to - from > KEPT_CHANGES) return null;
  const range = { start: keys.catalogChange(from), end: keys.catalogChange(to) };
  const changes = await database.list<number[]>(range);
  return changes.length === to - from ? [...new Set(changes.flatMap(({ value }) => value))] : null;
}
