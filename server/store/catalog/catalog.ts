import { Pacer } from "../../../model/span/pacer.ts";
import { marksThread } from "../../../model/trace/labels.ts";
import { free } from "../kv/compression.ts";
import { LostPageError } from "../kv/errors.ts";
import { toBytes } from "../kv/keys.ts";
import { MAX_ROWS } from "./columns.ts";
import {
  ChangedPage,
  ColumnView,
  findId,
  hasKey,
  type Page,
  type PageView,
  StoredPage,
} from "./page.ts";
import type { PageCache, ReadSections } from "./page_cache.ts";
import { type Section, sizeOfRow } from "./page_format.ts";
import { lookupKeys, type StoredTrace } from "./row.ts";

/**
 * A page takes new rows until it has the first size. Its rows may then grow to the second, which
 * still fits in a commit.
 */
const FULL_BYTES = 400 * 1024, PAGE_BYTES = 640 * 1024;
const PAGES_PER_READ = 100;
const WHOLE: readonly Section[] = ["keys", "fields", "texts", "details"];

/** A page with some of its sections. A changed page needs none. */
export interface LoadedPage extends ReadSections {
  page: Page;
}

/**
 * Every trace's row, in pages. New traces fill the last page, so storing them appends to the
 * database however large it is. Only the indexer changes a catalog.
 */
export class Catalog {
  #hasKeys = false;
  #marks: Set<number> | undefined;

  constructor(
    private readonly cache: PageCache,
    readonly pages: Map<number, Page>,
    public lastPage: number,
  ) {
    for (const number of cache.damagedPages) {
      if (pages.has(number)) pages.set(number, new ChangedPage(number));
    }
  }

  /** A catalog without the changes that no checkpoint has written. */
  withoutChanges(): Catalog {
    const pages = new Map<number, Page>();
    for (const page of this.pages.values()) {
      const stored = page instanceof ChangedPage ? page.stored : page;
      if (stored) pages.set(page.number, stored);
    }
    return new Catalog(this.cache, pages, this.lastPage);
  }

  /** Puts a page in the place of the one with its number. */
  replace(number: number, page: Page | undefined): void {
    const old = this.pages.get(number);
    const stored = old instanceof ChangedPage ? old.stored : old;
    if (stored && !(page instanceof ChangedPage)) this.cache.drop(stored);
    if (page) this.pages.set(number, page);
    else this.pages.delete(number);
    if (page instanceof StoredPage && !page.ids) this.#hasKeys = false;
    this.#marks = undefined;
  }

  /**
   * Loads these sections of those pages that exist. A page that another process has rewritten is
   * read again.
   *
   * @throws {LostPageError}
   */
  async load(numbers: readonly number[], wanted: readonly Section[]): Promise<LoadedPage[]> {
    const pages = numbers.flatMap((number) => this.pages.get(number) ?? []);
    const stored = pages.filter((page) => page instanceof StoredPage);
    const sections = await this.cache.readSections(stored, wanted)
      .catch(this.cache.database.unlessDamaged) ?? await this.#dropDamaged(stored, wanted);
    const loaded = new Map<number, LoadedPage>(
      pages.map((page) => [page.number, { page, sections: {}, uncached: [] }]),
    );
    const rewritten = stored.filter((page, index) =>
      sections[index] ? void loaded.set(page.number, { page, ...sections[index] }) : true
    );
    if (rewritten.length === 0) return [...loaded.values()];
    const again = rewritten.map(({ number }) => number);
    (await this.cache.rereadPages(again)).forEach((page, index) => {
      if (page?.versionstamp === rewritten[index].versionstamp) {
        this.cache.database.reportDamage();
        this.#lose(rewritten[index]);
        throw new LostPageError();
      }
      if (this.pages.get(again[index]) === rewritten[index]) this.replace(again[index], page);
    });
    return await this.load(numbers, wanted);
  }

  /** A page with every field of its rows. */
  async open(number: number): Promise<PageView | undefined> {
    const known = this.pages.get(number);
    const view = known instanceof StoredPage ? this.cache.wholeView(known) : known;
    if (view) return view;
    const [loaded] = await this.load([number], WHOLE);
    if (loaded === undefined) return undefined;
    const opened = viewOf(loaded);
    if (opened instanceof ColumnView) this.cache.keepWholeView(loaded.page as StoredPage, opened);
    return opened;
  }

  /** Reads every page's ids and lookup keys, once. */
  async loadKeys(): Promise<void> {
    const pacer = new Pacer();
    while (!this.#hasKeys) {
      const missing = [...this.pages.values()].filter(({ keys }) => keys === undefined);
      this.#hasKeys = missing.length === 0;
      while (missing.length > 0) {
        await this.load(missing.splice(0, PAGES_PER_READ).map(({ number }) => number), ["keys"]);
        if (pacer.isDue(true)) await pacer.rest();
      }
    }
  }

  /**
   * The pages that hold a trace. The keys must be loaded. There are two only after a crash while
   * its row moved.
   */
  pagesOf(traceId: string): number[] {
    return this.cache.ids.pagesOf(traceId).filter((number) => {
      const page = this.pages.get(number);
      if (page instanceof ChangedPage) return page.find(traceId) >= 0;
      return page !== undefined && (page.ids === undefined || findId(page.ids, traceId) >= 0);
    });
  }

  /** A trace's row, also if it has no spans yet. */
  async get(traceId: string): Promise<StoredTrace | undefined> {
    await this.loadKeys();
    for (const number of this.pagesOf(traceId).sort((a, b) => b - a)) {
      const view = await this.open(number);
      const slot = view?.find(traceId) ?? -1;
      if (slot >= 0) return view!.row(slot);
    }
  }

  /** The numbers of the pages that have a trace with this lookup key. */
  async pagesWith(key: number): Promise<number[]> {
    await this.loadKeys();
    const numbers: number[] = [];
    for (const { number, keys } of this.pages.values()) {
      if (keys === undefined || hasKey(keys, key)) numbers.push(number);
    }
    return numbers;
  }

  /** Shows the ids of all traces to `visit`, a page's at a time and 16 bytes each. */
  async visitIds(visit: (ids: Uint8Array) => void): Promise<void> {
    await this.loadKeys();
    for (const page of this.pages.values()) {
      if (page instanceof ChangedPage) {
        visit(toBytes(page.rows.map(({ traceId }) => traceId).join("")));
      } else if (page.ids) visit(page.ids);
    }
  }

  /** Whether the thread with this lookup key may have runs that label each other. */
  isMarked(threadKey: number): boolean {
    this.#marks ??= new Set(this.pages.values().flatMap(({ bounds }) => bounds.marks));
    return this.#marks.has(threadKey);
  }

  /**
   * Adds or replaces a row. The keys must be loaded. A row that has outgrown its page moves to the
   * last one.
   */
  async put(row: StoredTrace): Promise<void> {
    const homes: ChangedPage[] = [];
    for (const number of this.pagesOf(row.traceId)) homes.push(await this.#change(number));
    const size = sizeOfRow(row);
    let home = homes.find((page) =>
      page.count === 1 || page.sizeWith(row.traceId, size) <= PAGE_BYTES
    );
    if (home === undefined) {
      const last = !this.cache.damagedPages.has(this.lastPage) && this.pages.get(this.lastPage);
      const hasRoom = last && (last instanceof ChangedPage ? last : last.bounds).count < MAX_ROWS;
      home = hasRoom
        ? last instanceof ChangedPage ? last : await this.#change(this.lastPage)
        : undefined;
      if (!home || home.count >= MAX_ROWS || home.sizeWith(row.traceId, size) > FULL_BYTES) {
        this.pages.set(++this.lastPage, home = new ChangedPage(this.lastPage));
      }
      this.cache.ids.add(row.traceId, home.number);
    }
    home.put(row, size);
    for (const page of homes) if (page !== home) page.remove(row.traceId);
    if (row.thread !== null && marksThread(row)) this.#marks?.add(lookupKeys.thread(row.thread));
  }

  async remove(traceId: string): Promise<void> {
    for (const number of this.pagesOf(traceId)) (await this.#change(number)).remove(traceId);
  }

  /** The pages that the next checkpoint has to write. */
  changedPages(): ChangedPage[] {
    return [...this.pages.values()].filter((page) => page instanceof ChangedPage);
  }

  async #dropDamaged(pages: readonly StoredPage[], wanted: readonly Section[]): Promise<never> {
    for (const page of pages) {
      const read = await this.cache.readSections([page], wanted)
        .catch(this.cache.database.unlessDamaged);
      if (read === undefined) this.#lose(page);
    }
    throw new LostPageError();
  }

  /**
   * Gives up a damaged page. Its rows are made again in new pages, because a damaged key may not
   * take a write.
   */
  #lose({ number, bounds }: StoredPage): void {
    this.cache.damagedPages.add(number);
    this.cache.lost.push(bounds);
    this.replace(number, new ChangedPage(number));
  }

  async #change(number: number): Promise<ChangedPage> {
    for (;;) {
      const before = this.pages.get(number);
      if (before instanceof ChangedPage) return before;
      const view = await this.open(number);
      // Reading it may have shown that it was rewritten.
      if (this.pages.get(number) !== before) continue;
      const page = new ChangedPage(number, before);
      for (let slot = 0; slot < (view?.count ?? 0); slot++) page.put(view!.row(slot));
      this.pages.set(number, page);
    }
  }
}

export function viewOf({ page, sections }: LoadedPage): PageView {
  return page instanceof ChangedPage ? page : new ColumnView(page, sections);
}

/** Frees what was read for a scan and is in no cache. The page's view must not be used again. */
export function release({ uncached }: LoadedPage): void {
  uncached.forEach(free);
}
