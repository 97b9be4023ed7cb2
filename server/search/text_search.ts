import { type AttributeTerm, hasAttribute } from "../../model/search/attribute_term.ts";
import { bySource, type Finding, findText, type Hit } from "../../model/search/hit.ts";
import type { TextTerm } from "../../model/search/query.ts";
import { overlay, type Span } from "../../model/span/span.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import { LIMITS } from "../../model/text/compact.ts";
import { keyDigest } from "../../model/trace/activity_outline.ts";
import { journalCandidates } from "../store/attachments/journal.ts";
import { storedName } from "../store/attachments/journal_keys.ts";
import { logsOf } from "../store/attachments/logs.ts";
import { unlessDeleted } from "../store/kv/errors.ts";
import { blockOf } from "../store/spans/block.ts";
import type { Extent } from "../store/spans/recipe.ts";
import type { Store, StoredSpan, StoredTrace } from "../store/store.ts";
import { locate } from "../store/catalog/archive.ts";
import type { PageBounds } from "../store/catalog/page_format.ts";
import { FilterScan } from "./block_candidates.ts";
import { readNearbyItems } from "./nearby_items.ts";
import { PieceSearch } from "./piece_search.ts";
import { windowsOf } from "./windows.ts";

/** Up to this many pieces of a trace are read at once. */
const FEW_PIECES = 2;

interface Term extends TextTerm {
  /** One for each window of the text. A value that has the text has all of its windows. */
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
    const [scan, sessions] = await Promise.all([
      FilterScan.of(store, windows.flat()),
      journalCandidates(store, terms.map(({ text }) => text), signal),
    ]);
    const unassigned = [...scan.candidates];
    return new TextSearch(
      store,
      scan,
      signal,
      terms.map((term, index) => {
        const searches = windows[index].map((window) =>
          new PieceSearch(store, unassigned.shift()!, window)
        );
        return { ...term, searches, sessions: sessions[index] };
      }),
    );
  }

  private constructor(
    private readonly store: Store,
    private readonly filters: FilterScan,
    private readonly signal: AbortSignal | undefined,
    private readonly terms: readonly Term[],
  ) {}

  /** False for a page of the catalog in which no trace can match. Ask this before `mayMatch`. */
  async mayMatchIn({ minRef, maxRef }: PageBounds): Promise<boolean> {
    const [first, last] = [blockOf(minRef), blockOf(maxRef)];
    await this.filters.readDownTo(first, this.signal);
    for (const { excluded, attribute, sessions, searches } of this.terms) {
      if (excluded || attribute || sessions.size > 0) continue;
      for (const search of searches) {
        await search.readIfRare(first, last);
        if (!search.blocks.mayHold(first, last)) return false;
      }
    }
    return true;
  }

  /** False for a trace that cannot match. */
  mayMatch(record: StoredTrace): boolean {
    return this.terms.every((term) =>
      term.excluded || record.archived > 0 || mayBeAttached(record, term) ||
      mayBeInResource(record, term) ||
      term.searches.every((search) =>
        search.mayBeInAny(record.pieces) || search.mayBeInAny(record.borrowed)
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
      const from = mayBeAttached(record, term) || mayBeInResource(record, term)
        ? 0
        : await earliestPiece(term, refs);
      const finding = await this.#findFrom({ ...record, pieces, archived: 0 }, from, term);
      if (term.excluded !== !finding) return null;
      hit ??= finding?.hit;
    }
    return { hit };
  }

  /** Looks in the trace's pieces whose refs are `from` or greater. */
  async #findFrom(
    record: StoredTrace,
    from: number,
    term: Term,
  ): Promise<{ hit?: Hit } | undefined> {
    const later = record.pieces.filter((ref) => ref >= from);
    if (later.length === 0) return undefined;
    const source = this.store.spansOf();
    const findIn = (spans: readonly StoredSpan[]): Promise<{ hit?: Hit } | undefined> =>
      (term.attribute
        ? this.#findAttribute(spans, term.attribute)
        : this.#find(spans.toSorted(bySource), term, mayBeAttached(record, term)))
        .catch(unlessDeleted);
    // As a rule the first of them has the text, and a long trace has its pieces in many blocks.
    if (later.length > FEW_PIECES) {
      const first = await source.read({ ...record, pieces: later.slice(0, 1) });
      const finding = await findIn(first.filter(({ open }) => !open));
      if (finding) return finding;
    }
    const spans = await source.read({ ...record, pieces: later });
    // Logs may have come after their span.
    return await findIn(source.logs.length > 0 ? await source.read(record) : spans);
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
      const finding = isWhole ? await findIn(span) : await findInHoles(span, term, findIn);
      if (finding) return finding;
    }
  }
}

/**
 * Looks at one large value after another, those in the fewest extents first. So a match in a system
 * prompt spares reading the whole history.
 */
async function findInHoles(
  span: StoredSpan,
  { searches, part }: Term,
  findIn: (span: Span) => Promise<Finding | undefined>,
): Promise<Finding | undefined> {
  const values = [...(await span.readExtents()).entries()];
  const likely = new Set<number>();
  const findInStub = async (): Promise<Finding | undefined> =>
    await isInStubs(span, searches) ? await findIn(span.narrowedTo([])) : undefined;
  const findNearby = async (
    index: number,
    extents: Extent[],
    at: number,
  ): Promise<Finding | undefined> => {
    const attributes = await readNearbyItems(span, span.holes[index], extents, at);
    // A match in the stub may come before this one, and only the whole value tells.
    if (attributes === undefined || await findInStub()) return undefined;
    return await findIn(overlay(span, { attributes, events: [], statusMessage: "" }));
  };
  for (const [index, extents] of values.sort(([, a], [, b]) => a.length - b.length)) {
    const first = await findExtent(extents, searches);
    if (first === undefined) continue;
    likely.add(index);
    // Only whole messages tell a prompt from an answer or a result.
    const nearby = part ? undefined : await findNearby(index, extents, extents.indexOf(first));
    const finding = nearby ??
      await findIn(span.narrowedTo(span.holes.filter((_, at) => likely.has(at))));
    if (finding) return finding;
  }
  return likely.size === 0 ? await findInStub() : undefined;
}

async function mayBeLogged(span: StoredSpan, searches: readonly PieceSearch[]): Promise<boolean> {
  for (const batch of logsOf(span)) {
    if (await isInStubs(batch, searches)) return true;
    if (await findExtent((await batch.readExtents()).flat(), searches)) return true;
  }
  return false;
}

/** The first extent that has a term's first window, or `undefined` if any window is in none. */
async function findExtent(
  extents: readonly Extent[],
  searches: readonly PieceSearch[],
): Promise<Extent | undefined> {
  let first: Extent | undefined;
  for (const search of searches) {
    const extent = await search.findFirstExtent(extents);
    if (extent === undefined) return undefined;
    first ??= extent;
  }
  // A term without windows may be anywhere.
  return first ?? extents.at(0);
}

async function isInStubs({ ref }: StoredSpan, searches: readonly PieceSearch[]): Promise<boolean> {
  for (const search of searches) await search.read([ref]);
  return searches.every((search) => search.isInStubs(ref));
}

/**
 * The ref from which on a span may have the term. A span uses only text that was stored before it.
 */
async function earliestPiece({ searches }: Term, refs: readonly number[]): Promise<number> {
  let from = 0;
  for (const search of searches) {
    if (from < Infinity) from = Math.max(from, await search.findFirstPiece(refs) ?? Infinity);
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
