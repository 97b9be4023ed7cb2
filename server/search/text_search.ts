import pLimit from "p-limit";
import { bySource, type Finding } from "../../model/search/hit.ts";
import type { TextTerm } from "../../model/search/query.ts";
import type { StoredTrace } from "../store/catalog.ts";
import type { Store } from "../store/store.ts";
import { BlockSearch } from "./block_search.ts";
import type { Match } from "./scan.ts";

/** A common word fills a page within this many blocks, sooner than the filters are read. */
const BLOCKS_BEFORE_FILTERS = 12;
const BLOCKS_PER_STRETCH = 12;
const READS_AT_ONCE = 4;

/** The `text:` terms of one search. Each block is read at most once. */
export class TextSearch {
  readonly #texts: string[];
  readonly #blockSearch: BlockSearch;
  readonly #reading = pLimit(READS_AT_ONCE);
  /** By block, then text, then trace. A trace's findings leave once it is checked. */
  readonly #findings = new Map<number, Promise<Map<string, Finding>[]>>();
  /** For each text, the blocks that may hold it. Until the filters are read, any may. */
  #candidates: Set<number>[] | undefined;
  readonly #toRead = new Set<number>();

  constructor(
    private readonly store: Store,
    private readonly terms: readonly TextTerm[],
    private readonly signal?: AbortSignal,
  ) {
    this.#texts = terms.map(({ text }) => text);
    this.#blockSearch = new BlockSearch(this.#texts);
  }

  /** Begins a stretch. */
  async prepare(): Promise<void> {
    this.#toRead.clear();
    if (this.#findings.size >= BLOCKS_BEFORE_FILTERS) await this.#readFilters();
  }

  /** False if the trace cannot match. Otherwise its blocks count towards the stretch. */
  admit(record: StoredTrace): boolean {
    if (record.pages === 0 && !this.#mayMatch(record.blocks)) return false;
    for (const id of this.#worthReading(record.blocks)) {
      if (!this.#findings.has(id)) this.#toRead.add(id);
    }
    return true;
  }

  /** The stretch has enough to read. */
  get isBusy(): boolean {
    return this.#toRead.size >= BLOCKS_PER_STRETCH;
  }

  async check(records: readonly StoredTrace[]): Promise<Match[]> {
    return (await Promise.all(records.map((record) => this.#match(record)))).flat();
  }

  async #match(record: StoredTrace): Promise<Match[]> {
    const blocks = await this.store.blocks.blocksOf(record);
    if (!this.#mayMatch(blocks)) return [];
    const found = await Promise.all(this.#worthReading(blocks).map((id) => this.#search(id)));
    const findings = this.terms.map((_, index): Finding | undefined =>
      found.flatMap((block) => take(block[index], record.traceId)).sort(bySource)[0]
    );
    const matches = this.terms.every(({ excluded }, index) => excluded === !findings[index]);
    return matches ? [{ record, hit: findings.find(Boolean)?.hit }] : [];
  }

  #mayMatch(blocks: readonly number[]): boolean {
    return this.#candidates?.every((candidates, index) =>
      this.terms[index].excluded || blocks.some((id) => candidates.has(id))
    ) ?? true;
  }

  #worthReading(blocks: readonly number[]): number[] {
    return blocks.filter((id) => this.#candidates?.some((set) => set.has(id)) ?? true);
  }

  async #readFilters(): Promise<void> {
    this.#candidates ??= await this.store.blocks.candidates(this.#texts, this.signal);
  }

  #search(id: number): Promise<Map<string, Finding>[]> {
    const findings = this.#findings.get(id) ?? this.#reading(async () => {
      this.signal?.throwIfAborted();
      const block = await this.store.blocks.read(id);
      return block ? this.#blockSearch.find(block) : [];
    });
    this.#findings.set(id, findings);
    return findings;
  }
}

function take(findings: Map<string, Finding> | undefined, traceId: string): Finding[] {
  const finding = findings?.get(traceId);
  findings?.delete(traceId);
  return finding ? [finding] : [];
}
