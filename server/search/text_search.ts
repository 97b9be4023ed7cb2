import { type AttributeTerm, hasAttribute } from "../../model/search/attribute_term.ts";
import { bySource, type Finding, findText, type Hit } from "../../model/search/hit.ts";
import type { TextTerm } from "../../model/search/query.ts";
import type { Span } from "../../model/span/span.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import { LIMITS } from "../../model/text/compact.ts";
import { keyDigest } from "../../model/trace/activity_outline.ts";
import { journalCandidates } from "../store/attachments/journal.ts";
import { storedName } from "../store/attachments/journal_keys.ts";
import { logsOf } from "../store/attachments/logs.ts";
import { unlessDeleted } from "../store/kv/errors.ts";
import { blockOf } from "../store/spans/block.ts";
import type { Extent } from "../store/spans/recipe.ts";
import type { LazyHole } from "../store/spans/stored_attributes.ts";
import type { Store, StoredSpan, StoredTrace } from "../store/store.ts";
import { locate } from "../store/summaries/archive.ts";
import type { PageBounds } from "../store/summaries/page_format.ts";
import { type BlockSieve, Sieves } from "./block_sieve.ts";
import { PieceSearch } from "./piece_search.ts";
import { windowsOf } from "./windows.ts";

interface Term extends TextTerm {
  /** One of each for each window of the text. A value that has the text has all of them. */
  sieves: BlockSieve[];
  searches: PieceSearch[];
  /** The sessions whose NOOA journal may hold the text. */
  sessions: Set<string>;
}

/**
 * The `text:` and `attr.` terms of one search. Filters rule out most blocks, and the bytes of the others rule
 * out most pieces. Only a value that has a matching piece is put together and decoded.
 */
export class TextSearch {
  static async begin(
    store: Store,
    terms: readonly TextTerm[],
    signal?: AbortSignal,
  ): Promise<TextSearch> {
    const windows = terms.map(({ text }) => windowsOf(text));
    const [all, sessions] = await Promise.all([
      Sieves.of(store, windows.flat()),
      journalCandidates(store, terms.map(({ text }) => text), signal),
    ]);
    const unassigned = [...all.sieves];
    return new TextSearch(
      store,
      all,
      signal,
      terms.map((term, index) => {
        const sieves = unassigned.splice(0, windows[index].length);
        const searches = sieves.map((sieve, at) =>
          new PieceSearch(store, sieve, windows[index][at])
        );
        return { ...term, sieves, searches, sessions: sessions[index] };
      }),
    );
  }

  private constructor(
    private readonly store: Store,
    private readonly sieves: Sieves,
    private readonly signal: AbortSignal | undefined,
    private readonly terms: readonly Term[],
  ) {}

  /** False for a page of the catalog in which no trace can match. Ask this before `mayMatch`. */
  async mayMatchIn({ minRef, maxRef }: PageBounds): Promise<boolean> {
    await this.sieves.cover(blockOf(minRef), this.signal);
    return this.terms.every(({ excluded, attribute, sessions, sieves }) =>
      excluded || attribute || sessions.size > 0 ||
      sieves.every((sieve) => sieve.mayHold(blockOf(minRef), blockOf(maxRef)))
    );
  }

  /** False for a trace that cannot match. */
  mayMatch(record: StoredTrace): boolean {
    return this.terms.every((term) =>
      term.excluded || record.archived > 0 || mayBeAttached(record, term) ||
      mayBeInResource(record, term) ||
      term.searches.every((search) =>
        [record.pieces, record.borrowed].some((refs) => refs.some((ref) => search.mayBeIn(ref)))
      )
    );
  }

  /** Null if the trace does not match. Otherwise, where its first term was found. */
  async check(record: StoredTrace): Promise<{ hit?: Hit } | null> {
    this.signal?.throwIfAborted();
    const { pieces, borrowed } = await locate(this.store.database, record);
    const refs = [...pieces, ...borrowed].sort((a, b) => a - b);
    let hit: Hit | undefined;
    for (const term of this.terms) {
      const isAttached = mayBeAttached(record, term);
      const from = isAttached || mayBeInResource(record, term)
        ? 0
        : await earliestPiece(term, refs);
      let finding: { hit?: Hit } | undefined;
      if (from < Infinity) {
        const later = { ...record, pieces: pieces.filter((ref) => ref >= from), archived: 0 };
        const source = this.store.spansOf();
        let spans = await source.read(later);
        // Logs may have come after their span.
        if (source.logs.length > 0) spans = await source.read({ ...later, pieces });
        finding = await (term.attribute
          ? this.#findAttribute(spans, term.attribute)
          : this.#find(spans.toSorted(bySource), term, isAttached)).catch(unlessDeleted);
      }
      if (term.excluded !== !finding) return null;
      hit ??= finding?.hit;
    }
    return { hit };
  }

  async #findAttribute(
    spans: readonly StoredSpan[],
    term: AttributeTerm,
  ): Promise<{ hit?: Hit } | undefined> {
    using reader = new ValueReader(this.signal);
    for (const span of spans) if (await reader.read(() => hasAttribute(span, term))) return {};
  }

  async #find(
    spans: readonly StoredSpan[],
    term: Term,
    isAttached: boolean,
  ): Promise<Finding | undefined> {
    const { text, part, searches } = term;
    const { attachments } = this.store;
    using reader = new ValueReader(this.signal);
    const findIn = (span: Span): Promise<Finding | undefined> =>
      reader.read(() => findText([span], text, part));
    for (const span of spans) {
      const isWhole = isAttached && await reader.read(() => attachments.mayAttach(span)) ||
        await mayBeLogged(span, searches);
      const finding = isWhole ? await findIn(span) : await findInHoles(span, searches, findIn);
      if (finding) return finding;
    }
  }
}

/** Looks at one large value after another, so a match in a system prompt spares the whole history. */
async function findInHoles(
  span: StoredSpan,
  searches: readonly PieceSearch[],
  findIn: (span: Span) => Promise<Finding | undefined>,
): Promise<Finding | undefined> {
  const likely: LazyHole[] = [];
  for (const [index, extents] of (await span.readExtents()).entries()) {
    if (!await isInExtents(extents, searches)) continue;
    likely.push(span.holes[index]);
    const finding = await findIn(span.narrowedTo(likely));
    if (finding) return finding;
  }
  const isInStub = likely.length === 0 && await isInStubs(span, searches);
  return isInStub ? await findIn(span.narrowedTo([])) : undefined;
}

async function mayBeLogged(span: StoredSpan, searches: readonly PieceSearch[]): Promise<boolean> {
  for (const batch of logsOf(span)) {
    if (await isInStubs(batch, searches)) return true;
    if (await isInExtents((await batch.readExtents()).flat(), searches)) return true;
  }
  return false;
}

async function isInExtents(extents: Extent[], searches: readonly PieceSearch[]): Promise<boolean> {
  for (const search of searches) await search.read(extents.map(({ ref }) => ref));
  return searches.every((search) => extents.some((extent) => search.isInExtent(extent)));
}

async function isInStubs({ ref }: StoredSpan, searches: readonly PieceSearch[]): Promise<boolean> {
  for (const search of searches) await search.read([ref]);
  return searches.every((search) => search.isInStubs(ref));
}

/** A span uses only text that was stored before it, so none before this piece has the term. */
async function earliestPiece({ searches }: Term, refs: readonly number[]): Promise<number> {
  let from = 0;
  for (const search of searches) {
    if (from < Infinity) from = Math.max(from, await search.findFirst(refs) ?? Infinity);
  }
  return from;
}

function mayBeAttached(record: StoredTrace, { sessions }: Term): boolean {
  if (sessions.size === 0 || record.modelCalls === 0) return false;
  return record.sessions.length === LIMITS.sessions ||
    record.sessions.some((session) => sessions.has(storedName(session)));
}

/** Resources are stored beside the pieces, where no text filter covers them. */
function mayBeInResource(record: StoredTrace, { attribute }: Term): boolean {
  return attribute !== undefined &&
    (record.resourceKeys?.includes(keyDigest(attribute.key)) ?? true);
}
