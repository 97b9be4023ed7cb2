import pLimit from "p-limit";
import { LIMITS } from "../../model/text/compact.ts";
import { spanKind } from "../../model/reading/fields.ts";
import { sessionsOf } from "../../model/trace/facts.ts";
import { bySource, type Finding, findText } from "../../model/search/hit.ts";
import type { TextTerm } from "../../model/search/query.ts";
import type { StoredTrace } from "../store/catalog.ts";
import { journalCandidates } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { BlockSearch } from "./block_search.ts";
import { BlockSieve } from "./block_sieve.ts";
import { Pacer } from "../../model/span/pacer.ts";
import type { Match } from "./scan.ts";

/** A common word fills a page within this many blocks, sooner than the filters are read. */
const BLOCKS_BEFORE_FILTERS = 12;
const READS_PER_STRETCH = 12;
const READS_AT_ONCE = 4;

/** The `text:` terms of one search. Each block is searched at most once. */
export class TextSearch {
  readonly #texts: string[];
  readonly #blockSearch: BlockSearch;
  readonly #reading = pLimit(READS_AT_ONCE);
  /** By block, then text, then trace. A trace's findings leave once it is checked. */
  readonly #findings = new Map<number, Promise<Map<string, Finding>[]>>();
  readonly #sieve: BlockSieve;
  /** For each text, the sessions whose NOOA journal may hold it. */
  #sessions: Set<string>[] | undefined;
  /** The blocks and journals that this stretch has to read. */
  readonly #toRead = new Set<number | string>();

  constructor(
    private readonly store: Store,
    private readonly terms: readonly TextTerm[],
    private readonly signal?: AbortSignal,
  ) {
    this.#texts = terms.map(({ text }) => text);
    this.#sieve = new BlockSieve(store, this.#texts);
    this.#blockSearch = new BlockSearch(this.#texts);
  }

  /** Begins a stretch. */
  async prepare(): Promise<void> {
    this.#toRead.clear();
    this.#sessions ??= await journalCandidates(this.store, this.#texts, this.signal);
    if (this.#findings.size >= BLOCKS_BEFORE_FILTERS) await this.#sieve.readFilters(this.signal);
  }

  /** False if the trace cannot match. Otherwise its reads count towards the stretch. */
  admit(record: StoredTrace): boolean {
    if (record.pages === 0 && !this.#mayMatch(record, record.blocks)) return false;
    for (const id of this.#worthReading(record.blocks)) {
      if (!this.#findings.has(id)) this.#toRead.add(id);
    }
    if (record.pages > 0 || this.#journalMayHoldAny(record)) this.#toRead.add(record.traceId);
    return true;
  }

  /** The stretch has enough to read. */
  get isBusy(): boolean {
    return this.#toRead.size >= READS_PER_STRETCH;
  }

  async check(records: readonly StoredTrace[]): Promise<Match[]> {
    return (await Promise.all(records.map((record) => this.#match(record)))).flat();
  }

  async #match(record: StoredTrace): Promise<Match[]> {
    const blocks = await this.store.blocks.blocksOf(record);
    if (!this.#mayMatch(record, blocks)) return [];
    const inBlocks = await Promise.all(this.#worthReading(blocks).map((id) => this.#search(id)));
    const inJournal = this.#journalMayHoldAny(record)
      ? await this.#reading(() => this.#searchJournal(record))
      : [];
    const findings = this.terms.map((_, index): Finding | undefined =>
      inBlocks.flatMap((block) => take(block[index], record.traceId))
        .concat(inJournal[index] ?? []).sort(bySource)[0]
    );
    const matches = this.terms.every(({ excluded }, index) => excluded === !findings[index]);
    return matches ? [{ record, hit: findings.find(Boolean)?.hit }] : [];
  }

  #mayMatch(record: StoredTrace, blocks: readonly number[]): boolean {
    return this.terms.every(({ excluded }, index) =>
      excluded || blocks.some((id) => this.#sieve.mayHold(id, index)) ||
      this.#journalMayHold(record, index)
    );
  }

  #journalMayHold({ facts }: StoredTrace, index: number): boolean {
    const sessions = this.#sessions![index];
    if (sessions.size === 0 || facts.calls === undefined) return false;
    const own = sessionsOf(facts);
    return own.length === LIMITS.sessions || own.some((session) => sessions.has(session));
  }

  #journalMayHoldAny(record: StoredTrace): boolean {
    return this.terms.some((_, index) => this.#journalMayHold(record, index));
  }

  #worthReading(blocks: readonly number[]): number[] {
    return blocks.filter((id) => this.terms.some((_, index) => this.#sieve.mayHold(id, index)));
  }

  #search(id: number): Promise<Map<string, Finding>[]> {
    const findings = this.#findings.get(id) ?? this.#reading(async () => {
      this.signal?.throwIfAborted();
      const found = await this.#blockSearch.search(this.store, id);
      found.forEach(({ size }, index) => size === 0 && this.#sieve.clear(id, index));
      return found;
    });
    this.#findings.set(id, findings);
    return findings;
  }

  /** A journal holds the messages of model calls, which the store joins to their spans. */
  async #searchJournal(record: StoredTrace): Promise<(Finding | undefined)[]> {
    this.signal?.throwIfAborted();
    const calls = (await this.store.getSpans(record)).filter((span) => spanKind(span) === "model");
    const pacer = new Pacer(this.signal);
    const findings: (Finding | undefined)[] = [];
    for (const call of calls.sort(bySource)) {
      this.#texts.forEach((text, index) => findings[index] ??= findText([call], text));
      if (pacer.isDue(true)) await pacer.rest();
    }
    return findings;
  }
}

function take(findings: Map<string, Finding> | undefined, traceId: string): Finding[] {
  const finding = findings?.get(traceId);
  findings?.delete(traceId);
  return finding ? [finding] : [];
}
