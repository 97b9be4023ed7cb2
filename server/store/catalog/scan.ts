// Goes through the catalog in the order of the list. Pages are in the order of arrival, so they are
// read newest first, and a match is given out once no unread page can hold a newer one.
import { Pacer } from "../../../model/span/pacer.ts";
import { toHex } from "../kv/keys.ts";
import { filterTest } from "../spans/text_filter.ts";
import { type Catalog, type LoadedPage, release, viewOf } from "./catalog.ts";
import { StoredPage } from "./page.ts";
import { type PageBounds, probesOf, type Section } from "./page_format.ts";
import { readAhead } from "./read_ahead.ts";
import { comparePositions, type Position, startAsOf, type StoredTrace } from "./row.ts";

/** Reads start small, since the first page often has all that is wanted. */
const MAX_PAGES_PER_READ = 64;
/** `visitRows` reads ahead, so it has two reads in memory at once. */
const PAGES_PER_VISIT = MAX_PAGES_PER_READ / 2;
/** With more matches than this waiting for their turn, the older ones are left for another pass. */
const MAX_WAITING = 8192;
const ROWS_PER_STRETCH = 128;
/** Pages that overlap in time are opened again for each read, so a long scan reads more at once. */
const MAX_ROWS_PER_READ = 2048;

export interface Selector {
  /** The row is valid only during the call. Without `readsTexts`, it lacks the bulky fields. */
  test?(row: StoredTrace): boolean;
  readsTexts?: boolean;
  /** Without this, it lacks the metadata and what the trace did. */
  readsDetails?: boolean;
  /** Folded texts that every match has in its id or in a field that plain words match. */
  words?: readonly string[];
  /** A lookup key that every match has. */
  key?: number;
  /** False for a page that cannot hold a match. */
  mayMatch?(bounds: PageBounds, page: number): boolean | Promise<boolean>;
  signal?: AbortSignal;
}

export interface ScanOptions extends Selector {
  /** Goes on after this place in the list. */
  after?: Position;
  /** Orders the traces by the starts that they had at this time, in microseconds. */
  asOfUs?: number;
}

export interface Listed {
  row: StoredTrace;
  position: Position;
}

/** The matches in one stretch of the list. */
export interface Stretch {
  matches: Listed[];
  /** Everything up to this place has been looked at. Null at the end of the list. */
  reached: Position | null;
  /** The share of the pages that has been read, from 0 to 1. */
  searched: number;
}

interface Waiting extends Position {
  page: number;
}

export async function* scan(catalog: Catalog, options: ScanOptions): AsyncGenerator<Stretch> {
  const { asOfUs = Infinity, test } = options;
  const pacer = new Pacer(options.signal);
  let rowsPerRead = ROWS_PER_STRETCH;
  for (let { after } = options;;) {
    const queue = await queueOf(catalog, options, after);
    const total = queue.length;
    let waiting: Waiting[] = [];
    /** Matches that are older than this are left for the next pass. */
    let bound: Position | undefined;
    for (let size = 1; queue.length > 0; size = Math.min(size * 2, MAX_PAGES_PER_READ)) {
      if (pacer.isDue(true)) await pacer.rest();
      for (const loaded of await loadLikely(catalog, queue.splice(-size), options)) {
        const view = viewOf(loaded);
        for (let slot = 0; slot < view.count; slot++) {
          const row = view.peek(slot);
          if ((test && !test(row)) || !row.hasSpans) continue;
          const startUs = startAsOf(row, asOfUs);
          if ((after && startUs > after.startUs) || (bound && startUs < bound.startUs)) continue;
          const match = { startUs, traceId: row.traceId, page: loaded.page.number };
          if (after && comparePositions(match, after) <= 0) continue;
          if (!bound || comparePositions(match, bound) <= 0) waiting.push(match);
        }
        release(loaded);
      }
      waiting.sort(comparePositions);
      if (waiting.length > 2 * MAX_WAITING) {
        bound = (waiting = waiting.slice(0, MAX_WAITING)).at(-1);
      }
      const newestUnread = queue.at(-1)?.maxStartUs ?? -Infinity;
      if (bound && newestUnread < bound.startUs) queue.length = 0;
      const searched = 1 - queue.length / total;
      const waitFrom = waiting.findIndex(({ startUs }) => startUs <= newestUnread);
      const due = waiting.splice(0, waitFrom < 0 ? Infinity : waitFrom);
      while (due.length > 0) {
        const batch = due.splice(0, rowsPerRead);
        rowsPerRead = Math.min(2 * rowsPerRead, MAX_ROWS_PER_READ);
        const rows = await rowsOf(catalog, batch, pacer);
        while (batch.length > 0) {
          if (pacer.isDue(true)) await pacer.rest();
          const some = batch.splice(0, ROWS_PER_STRETCH);
          yield { matches: stillMatching(some, rows, test), reached: some.at(-1)!, searched };
        }
      }
      // No trace has this id, and it sorts before all of them.
      const reached = { startUs: newestUnread, traceId: "" };
      if (queue.length > 0 && (!after || comparePositions(reached, after) > 0)) {
        yield { matches: [], reached, searched };
      }
    }
    if (bound === undefined) return yield { matches: [], reached: null, searched: 1 };
    after = bound;
  }
}

/** The matching rows, newest first. */
export async function* select(catalog: Catalog, options: ScanOptions): AsyncGenerator<StoredTrace> {
  for await (const { matches } of scan(catalog, options)) for (const { row } of matches) yield row;
}

export interface VisitOptions extends Selector {
  /** Whether `visit` reads the bulky fields of a match. `false` says that it never does. */
  visitsTexts?: ((row: StoredTrace) => boolean) | false;
  visitsDetails?: boolean;
}

/** Shows each match to `visit`, in no order. The row is valid only during the call. */
export async function visitRows(
  catalog: Catalog,
  options: VisitOptions,
  visit: (row: StoredTrace) => void,
): Promise<void> {
  const pacer = new Pacer(options.signal);
  const { test = () => true, visitsTexts = () => true, visitsDetails, readsTexts, readsDetails } =
    options;
  const wanted = sectionsFor({
    readsTexts: readsTexts || !!visitsTexts,
    readsDetails: readsDetails || visitsDetails,
  });
  /** Whether `visit` reads more of a match than `test` does. */
  const readsMore = visitsDetails && !readsDetails ? () => true : !readsTexts && visitsTexts;
  const lacksSections = (loaded: LoadedPage): boolean => {
    const view = viewOf(loaded);
    for (let slot = 0; readsMore && slot < view.count; slot++) {
      const row = view.peek(slot);
      if (test(row) && readsMore(row)) return true;
    }
    return false;
  };
  const load = async (queued: readonly Queued[]): Promise<LoadedPage[]> => {
    const likely = await loadLikely(catalog, queued, options);
    const lacking = new Set(likely.filter(lacksSections));
    lacking.forEach(release);
    return likely.filter((loaded) => !lacking.has(loaded))
      .concat(await catalog.load(Array.from(lacking, ({ page }) => page.number), wanted));
  };
  const queue = (await queueOf(catalog, options)).reverse();
  for await (const pages of readAhead(queue, PAGES_PER_VISIT, (some) => load(some.reverse()))) {
    for (const loaded of pages) {
      if (pacer.isDue(true)) await pacer.rest();
      const view = viewOf(loaded);
      for (let slot = 0; slot < view.count; slot++) {
        const row = view.peek(slot);
        if (test(row) && row.hasSpans) visit(row);
      }
      release(loaded);
    }
    if (pacer.isDue(true)) await pacer.rest();
  }
}

interface Queued {
  number: number;
  maxStartUs: number;
}

/** The pages to read, the one with the newest trace last. */
async function queueOf(catalog: Catalog, { key }: Selector, after?: Position): Promise<Queued[]> {
  const numbers = key === undefined ? catalog.pages.keys() : await catalog.pagesWith(key);
  const queue: Queued[] = [];
  for (const number of numbers) {
    const bounds = catalog.pages.get(number)?.bounds;
    if (bounds && bounds.minStartUs <= (after?.startUs ?? Infinity)) {
      queue.push({ number, maxStartUs: bounds.maxStartUs });
    }
  }
  return queue.sort((a, b) => a.maxStartUs - b.maxStartUs);
}

function sectionsFor({ readsTexts, readsDetails }: Selector): Section[] {
  const sections: Section[] = ["keys", "fields"];
  if (readsTexts) sections.push("texts");
  if (readsDetails) sections.push("details");
  return sections;
}

/** Those of the pages that may hold a match, with the sections that testing their rows takes. */
async function loadLikely(
  catalog: Catalog,
  queued: readonly Queued[],
  selector: Selector,
): Promise<LoadedPage[]> {
  const { words = [], mayMatch } = selector;
  let numbers: number[] = [];
  for (const { number } of queued.toReversed()) {
    const page = catalog.pages.get(number);
    if (page && (!mayMatch || await mayMatch(page.bounds, number))) numbers.push(number);
  }
  if (words.length > 0) {
    const tests = words.map(wordTest);
    const wanted: Section[] = words.some(mayBeInId) ? ["words", "keys"] : ["words"];
    const loaded = await catalog.load(numbers, wanted);
    numbers = loaded.filter(({ page, sections }) =>
      !(page instanceof StoredPage) || tests.every((test) => test(page, sections.words!))
    ).map(({ page }) => page.number);
    loaded.forEach(release);
  }
  return await catalog.load(numbers, sectionsFor(selector));
}

function mayBeInId(word: string): boolean {
  return /^[\da-f]+$/.test(word);
}

/** A test that is false only for a page in which no row has the word. */
function wordTest(word: string): (page: StoredPage, filter: Uint8Array) => boolean {
  const byProbeCount = new Map<number | undefined, (filter: Uint8Array) => boolean>();
  const isHex = mayBeInId(word);
  return ({ bounds, ids }, filter) => {
    let mayHold = byProbeCount.get(bounds.probes);
    if (!mayHold) byProbeCount.set(bounds.probes, mayHold = filterTest(word, probesOf(bounds)));
    return mayHold(filter) || (isHex && toHex(ids!).includes(word));
  };
}

/** Opens each page once. The rows may have moved or gone since they were tested. */
async function rowsOf(
  catalog: Catalog,
  matches: readonly Waiting[],
  pacer: Pacer,
): Promise<Map<Waiting, StoredTrace>> {
  const rows = new Map<Waiting, StoredTrace>();
  for (const [page, ofPage] of Map.groupBy(matches, ({ page }) => page)) {
    if (pacer.isDue(true)) await pacer.rest();
    for (const match of ofPage) {
      const view = await catalog.open(page);
      const slot = view?.find(match.traceId) ?? -1;
      const row = slot >= 0 ? view!.row(slot) : await catalog.get(match.traceId);
      if (row) rows.set(match, row);
    }
  }
  return rows;
}

/** The rows may have changed since they were tested. */
function stillMatching(
  matches: readonly Waiting[],
  rows: ReadonlyMap<Waiting, StoredTrace>,
  test: Selector["test"],
): Listed[] {
  const listed: Listed[] = [];
  for (const match of matches) {
    const row = rows.get(match);
    const position = { startUs: match.startUs, traceId: match.traceId };
    const isRepeat = row?.traceId === listed.at(-1)?.row.traceId;
    if (row && !isRepeat && (test?.(row) ?? true)) listed.push({ row, position });
  }
  return listed;
}
