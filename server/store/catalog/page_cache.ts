import { LRUCache } from "lru-cache";
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { countParts } from "../kv/parts.ts";
import { IdTable } from "./id_table.ts";
import { ColumnView, type Page, StoredPage } from "./page.ts";
import {
  type PackedPage,
  type PageHeader,
  type Section,
  sectionSize,
  unpackSection,
} from "./page_format.ts";
import { SectionCache } from "./section_cache.ts";

const MIB = 1024 * 1024;
/**
 * The sections that a search goes through for every page. Filters of words are quick to read again,
 * because they are not compressed.
 */
const SCANNED_BYTES = { fields: 26 * MIB, rollup: 8 * MIB, words: 4 * MIB };
const WHOLE_PAGE_BYTES = 8 * MIB;
/** Decoded, a page takes about this many times its plain bytes. */
const DECODED_FACTOR = 4;

const ROW_SECTIONS: readonly Section[] = ["fields", "texts", "details"];

export const ALL_REFS = { minRef: 0, maxRef: Infinity };

export type Sections = Partial<Record<Section, Uint8Array>>;

export interface ReadSections {
  sections: Sections;
  /** Those of them that no cache holds, which their reader may free. */
  uncached: Uint8Array[];
}

/** Reads the sections of stored pages. Entries are named by versionstamp, so they never go stale. */
export class PageCache {
  readonly ids: IdTable = new IdTable();
  readonly damagedPages: Set<number> = new Set();
  /**
   * For each damaged page, the range of refs that its traces used. The indexer empties this list as
   * it makes their rows again.
   */
  readonly lost: Pick<PageHeader, "minRef" | "maxRef">[] = [];
  readonly #scanned = new Map(
    Object.entries(SCANNED_BYTES).map(([section, bytes]) => [section, new SectionCache(bytes)]),
  );
  /** The pages that single traces were read from. */
  readonly #whole = new LRUCache<StoredPage, ColumnView>({
    maxSize: WHOLE_PAGE_BYTES,
    sizeCalculation: (_, { bounds }) =>
      ROW_SECTIONS.reduce((sum, name) => sum + sectionSize(bounds, name).plain, 0) * DECODED_FACTOR,
  });

  constructor(readonly database: Database) {}

  /** Every page's header. Those of `known` that are unchanged keep what was read of them. */
  async readPages(known?: ReadonlyMap<number, Page>): Promise<StoredPage[]> {
    const pages: StoredPage[] = [];
    const add = (entry: Deno.KvEntry<PageHeader>): void => {
      const old = known?.get(entry.key[1] as number);
      const isSame = old instanceof StoredPage && old.versionstamp === entry.versionstamp;
      pages.push(isSame ? old : toPage(entry));
    };
    if (!await this.database.visitReadable({ prefix: keys.pages }, add)) this.lost.push(ALL_REFS);
    return pages;
  }

  /** The pages as they are now. One that is gone is `undefined`. */
  async rereadPages(numbers: readonly number[]): Promise<(StoredPage | undefined)[]> {
    const entries = await this.database.getMany<PageHeader>(numbers.map(keys.page));
    return entries.map((entry) => entry.versionstamp === null ? undefined : toPage(entry));
  }

  /** For each page the wanted sections, or `undefined` if the page has been rewritten since. */
  async readSections(
    pages: readonly StoredPage[],
    wanted: readonly Section[],
  ): Promise<(ReadSections | undefined)[]> {
    const found = pages.map((): ReadSections | undefined => ({ sections: {}, uncached: [] }));
    await Promise.all(wanted.map(async (section) => {
      const missing = [...pages.keys()].filter((at) =>
        section === "keys"
          ? !pages[at].ids
          : !(found[at]!.sections[section] = this.#scanned.get(section)?.get(pages[at]))
      );
      if (missing.length === 0) return;
      const stored = await this.#readParts(missing.map((at) => pages[at]), section);
      missing.forEach((at, index) => {
        const bytes = stored[index] && unpackSection(pages[at].bounds, section, stored[index]);
        if (!bytes) found[at] = undefined;
        if (!bytes || !found[at]) return;
        found[at].sections[section] = bytes;
        if (!this.#keep(pages[at], section, bytes)) found[at].uncached.push(bytes);
      });
    }));
    return found;
  }

  wholeView(page: StoredPage): ColumnView | undefined {
    return this.#whole.get(page);
  }

  keepWholeView(page: StoredPage, view: ColumnView): void {
    this.#whole.set(page, view);
  }

  /** Takes in a page that this process has just written. */
  written(number: number, { header, plain }: PackedPage, versionstamp: string): StoredPage {
    const page = new StoredPage(number, header, versionstamp);
    page.setKeys(plain.keys);
    this.keepWholeView(page, new ColumnView(page, plain));
    return page;
  }

  /** Frees the memory of a page that has been replaced. */
  drop(page: StoredPage): void {
    this.#whole.delete(page);
    for (const cache of this.#scanned.values()) cache.delete(page.number);
  }

  /** The stored parts of a section of each page, or `undefined` where one is missing. */
  async #readParts(
    pages: readonly StoredPage[],
    section: Section,
  ): Promise<(Uint8Array[] | undefined)[]> {
    const partKeys = pages.map(({ number, bounds }) =>
      Array.from(
        { length: countParts(sectionSize(bounds, section).stored) },
        (_, part) => [...keys.section(section, number), part],
      )
    );
    const numbers = pages.map(({ number }) => number);
    const [first, last] = [Math.min(...numbers), Math.max(...numbers)];
    // Reading a range takes a quarter of the work for each key. If it meets damage, that may be
    // another page's, so the keys are then read one by one.
    const isDense = pages.length > 1 && last - first < 2 * pages.length;
    const range = { start: keys.section(section, first), end: keys.section(section, last + 1) };
    const listed = isDense &&
      await this.database.list<Uint8Array>(range).catch(this.database.unlessDamaged);
    const entries = listed || await this.database.getMany<Uint8Array>(partKeys.flat());
    const nameOf = (key: Deno.KvKey): string => key.slice(-2).join();
    const values = new Map(entries.map(({ key, value }) => [nameOf(key), value]));
    return partKeys.map((some) => {
      const parts = some.map((key) => values.get(nameOf(key)));
      return parts.every((part) => part instanceof Uint8Array) ? parts : undefined;
    });
  }

  /** Returns whether a cache now holds the bytes. */
  #keep(page: StoredPage, section: Section, bytes: Uint8Array): boolean {
    if (section !== "keys") return this.#scanned.get(section)?.offer(page, bytes) ?? false;
    page.setKeys(bytes);
    this.ids.addAll(page.ids!, page.number);
    return true;
  }
}

function toPage({ key, value, versionstamp }: Deno.KvEntry<PageHeader>): StoredPage {
  return new StoredPage(key[1] as number, value, versionstamp);
}
