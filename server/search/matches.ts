import type { Hit } from "../../model/search/hit.ts";
import { Listing } from "../../model/search/listing.ts";
import type { Query } from "../../model/search/query.ts";
import { PAUSE_STATES, type PauseState } from "../../model/trace/labels.ts";
import type { TraceRecord } from "../../model/trace/summary.ts";
import { deliver } from "../store/notes/notes_waiting.ts";
import type { Position, Store, StoredTrace } from "../store/store.ts";
import type { PageBounds } from "../store/catalog/page_format.ts";
import type { Cursor } from "./cursor.ts";
import { TextSearch } from "./text_search.ts";

export interface Match {
  record: StoredTrace;
  position: Position;
  hit?: Hit;
}

/** How far a search has got, and the match that it has just found, if any. */
export interface Progress {
  matches: Match[];
  /** Everything up to this place has been looked at. Null at the end of the list. */
  reached: Position | null;
  /** The share of the store that lies behind, from 0 to 1. */
  searched: number;
  /** The trace at `reached` could not be searched, so nobody knows whether it matches. */
  isDamaged?: boolean;
}

export interface SearchOptions extends Partial<Cursor> {
  /** The time at which ages and running durations are taken, in milliseconds since the epoch. */
  now: number;
  signal?: AbortSignal;
  /** A lookup key that every match has. */
  key?: number;
}

/** Whether a trace passes the conditions of a search, which are all but its terms inside spans. */
export function testOf(
  { conditions }: Query,
  now: number,
): (record: TraceRecord, pause?: PauseState) => boolean {
  const listing = new Listing(now);
  return (record, pause) => {
    listing.of(record, pause);
    for (const condition of conditions) if (!condition(listing)) return false;
    return true;
  };
}

/** False for a page whose traces all began outside the times of a search. */
export function mayStartIn(bounds: PageBounds, { sinceMs, untilMs }: Query): boolean {
  return bounds.maxStartUs / 1000 + 1 >= sinceMs && bounds.minStartUs / 1000 - 1 < untilMs;
}

/** Goes through the whole store, newest first, a few milliseconds' work at a time. */
export async function* findMatches(
  store: Store,
  query: Query,
  { now, ...options }: SearchOptions,
): AsyncGenerator<Progress> {
  const { texts, words, readsNotes, readsPauses, readsTexts, readsDetails } = query;
  if (readsNotes) await deliver(store);
  const text = texts.length > 0 ? await TextSearch.begin(store, texts, options.signal) : undefined;
  const passesConditions = testOf(query, now);
  const passes = (record: StoredTrace, pause?: PauseState): boolean =>
    passesConditions(record, pause) && (text?.mayMatch(record) ?? true);
  // A thread is read only for a pause that could match.
  const test = (record: StoredTrace): boolean =>
    passes(record) ||
    (readsPauses && record.status === "paused" &&
      PAUSE_STATES.some((state) => passes(record, state)));
  const mayMatch = (bounds: PageBounds): boolean | Promise<boolean> =>
    mayStartIn(bounds, query) && (text?.mayMatchIn(bounds) ?? true);
  const stretches = store.scan({
    ...options,
    test,
    words,
    mayMatch,
    readsTexts: readsTexts || !!text,
    readsDetails,
  });
  for await (let { matches, reached, searched } of stretches) {
    if (readsPauses && matches.length > 0) {
      const states = await store.findPauseStates(matches.map(({ row }) => row));
      matches = matches.filter(({ row }) => passes(row, states.get(row.traceId)));
    }
    if (text === undefined || matches.length === 0) {
      yield {
        matches: matches.map(({ row, position }) => ({ record: row, position })),
        reached,
        searched,
      };
      continue;
    }
    for (const { row: record, position } of matches) {
      const found = await text.check(record).catch(store.database.unlessDamaged);
      const matches = found ? [{ record, position, ...found }] : [];
      yield { matches, reached: position, searched, isDamaged: found === undefined };
    }
  }
}
