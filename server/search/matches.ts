import type { Hit } from "../../model/search/hit.ts";
import { Listing } from "../../model/search/listing.ts";
import type { Query } from "../../model/search/query.ts";
import { PAUSE_STATES, type PauseState } from "../../model/trace/labels.ts";
import { deliver } from "../store/notes/notes_waiting.ts";
import type { Position, Store, StoredTrace } from "../store/store.ts";
import type { PageBounds } from "../store/summaries/page_format.ts";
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
}

/** Goes through the whole store, newest first, a few milliseconds' work at a time. */
export async function* findMatches(
  store: Store,
  { conditions, texts, words, sinceMs, readsNotes, readsPauses, readsTexts }: Query,
  { now, ...options }: SearchOptions,
): AsyncGenerator<Progress> {
  if (readsNotes) await deliver(store);
  const text = texts.length > 0 ? await TextSearch.begin(store, texts, options.signal) : undefined;
  const listing = new Listing(now);
  const passes = (record: StoredTrace, pause?: PauseState): boolean => {
    listing.of(record, pause);
    for (const condition of conditions) if (!condition(listing)) return false;
    return text?.mayMatch(record) ?? true;
  };
  // A thread is read only for a pause that could match.
  const test = (record: StoredTrace): boolean =>
    passes(record) ||
    (readsPauses && record.status === "paused" &&
      PAUSE_STATES.some((state) => passes(record, state)));
  const mayMatch = (bounds: PageBounds): boolean | Promise<boolean> =>
    bounds.maxStartUs / 1000 + 1 >= sinceMs && (text?.mayMatchIn(bounds) ?? true);
  const stretches = store.scan({
    ...options,
    test,
    words,
    mayMatch,
    readsTexts: readsTexts || !!text,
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
