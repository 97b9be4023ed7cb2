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

/** Enough for the small columns and the word filters of a million traces. */
const SCANNED_BYTES = 64 * 1024 * 1024;
const WHOLE_PAGE_BYTES = 8 * 1024 * 1024;
/** Decoded, a page takes about this many times its plain bytes. */
const DECODED_FACTOR = 4;

const ROW_SECTIONS: readonly Section[] = ["fields", "texts", "details"];
const SCANNED_SECTIONS: readonly Section[] = ["fields", "words", "rollup"];

export const ALL_REFS = { minRef: 0, maxRef: Infinity };

export type Sections = Partial<Record<Section, Uint8Array>>;

/** Reads the sections of stored pages. Entries are named by versionstamp, so they never go stale. */
export class PageCache {
  readonly ids: IdTable = new IdTable();
  readonly damagedPages: Set<number> = new Set();
  /**
   * For each damaged page, the range of refs that its traces used. The indexer empties this list as
   * it makes their rows again.
   */
  readonly lost: Pick<PageHeader, "minRef" | "maxRef">[] = [];
  /** The sections that a search goes through for every page. */
  readonly #scanned = new LRUCache<string, Uint8Array>({
    maxSize: SCANNED_BYTES,
    sizeCalculation: ({ length }) => length + 256,
  });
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
  ): Promise<(Sections | undefined)[]> {
    const found = pages.map((): Sections => ({}));
    const missing = pages.flatMap((page, index) =>
      wanted.flatMap((section) => {
        if (section === "keys" && page.ids) return [];
        if ((found[index][section] = this.#scanned.get(nameOf(page, section)))) return [];
        return {
          page,
          index,
          section,
          parts: countParts(sectionSize(page.bounds, section).stored),
        };
      })
    );
    if (missing.length === 0) return found;
    const entries = await this.database.getMany<Uint8Array>(
      missing.flatMap(({ page, section, parts }) =>
        Array.from({ length: parts }, (_, part) => [...keys.section(section, page.number), part])
      ),
    );
    const rewritten = new Set<number>();
    for (const { page, index, section, parts: count } of missing) {
      const parts = entries.splice(0, count).map(({ value }) => value);
      const bytes = parts.every((part) => part !== null) &&
        unpackSection(page.bounds, section, parts);
      if (bytes) this.#keep(page, section, found[index][section] = bytes);
      else rewritten.add(index);
    }
    return found.map((sections, index) => rewritten.has(index) ? undefined : sections);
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
    for (const section of SCANNED_SECTIONS) this.#scanned.delete(nameOf(page, section));
  }

  #keep(page: StoredPage, section: Section, bytes: Uint8Array): void {
    if (section === "keys") {
      page.setKeys(bytes);
      this.ids.addAll(page.ids!, page.number);
    } else if (SCANNED_SECTIONS.includes(section)) this.#scanned.set(nameOf(page, section), bytes);
  }
}

function toPage({ key, value, versionstamp }: Deno.KvEntry<PageHeader>): StoredPage {
  return new StoredPage(key[1] as number, value, versionstamp);
}

function nameOf({ number, versionstamp }: StoredPage, section: Section): string {
  return `${section} ${number} ${versionstamp}`;
}
