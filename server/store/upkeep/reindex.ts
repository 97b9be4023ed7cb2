import { pricesDigest } from "../../../model/reading/own_prices.ts";
import { RULES_VERSION } from "../../../model/trace/read_trace.ts";
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import type { Ledger } from "../log/ledger.ts";
import type { Indexer } from "../summaries/indexer.ts";
import { hasTokens, type PageBounds } from "../summaries/page_format.ts";
import type { StoredTrace } from "../summaries/row.ts";

/** Reads wait while this many traces are summarised. */
const TRACES_PER_TURN = 4;

export interface ReindexOptions {
  /** Also the summaries that the present rules and prices made. */
  all?: boolean;
  /** The `next` of the step before. */
  from?: number;
  signal?: AbortSignal;
}

export interface Reindexed {
  renewed: number;
  /** About how many traces are still to be looked at. */
  left: number;
  /** Null after the last step. */
  next: number | null;
}

/**
 * Makes this process's prices those that stored summaries are brought to. Of several servers with
 * different prices the last to start has its way, so that they do not undo each other's work.
 */
export async function claimPrices(database: Database): Promise<void> {
  if (await hasClaim(database)) return;
  await database.commit(database.atomic().set(keys.prices, pricesDigest()));
}

async function hasClaim(database: Database): Promise<boolean> {
  return ((await database.get<number>(keys.prices)).value ?? 0) === pricesDigest();
}

/** Makes some summaries again from their spans: those of one page of the catalog, the newest first. */
export async function reindexSome(
  { database, indexer, ledger }: { database: Database; indexer: Indexer; ledger: Ledger },
  { all = false, from = Infinity, signal }: ReindexOptions = {},
): Promise<Reindexed> {
  const catalog = await indexer.current();
  const isOther = (prices: number): boolean => prices !== pricesDigest();
  const hasOtherPrices = ({ prices = [] }: PageBounds): boolean => prices.some(isOther);
  const reprices = !all && catalog.pages.values().some(({ bounds }) => hasOtherPrices(bounds)) &&
    await hasClaim(database);
  const hasDue = (bounds: PageBounds): boolean =>
    all || bounds.rules < RULES_VERSION || (reprices && hasOtherPrices(bounds));
  const isDue = (row: StoredTrace): boolean =>
    all || row.rules < RULES_VERSION || (reprices && hasTokens(row) && isOther(row.prices));
  const [page, ...rest] = [...catalog.pages.values()]
    .filter(({ number, bounds }) => number <= from && hasDue(bounds))
    .sort((a, b) => b.number - a.number);
  const view = page && await catalog.open(page.number);
  const traceIds = Array.from({ length: view?.count ?? 0 }, (_, slot) => view!.row(slot))
    .filter(isDue).map(({ traceId }) => traceId);
  if (traceIds.length > 0) {
    for (let at = 0; at < traceIds.length; at += TRACES_PER_TURN) {
      signal?.throwIfAborted();
      await indexer.summarizeAgain(traceIds.slice(at, at + TRACES_PER_TURN));
    }
    // Through the log too, so that open pages and cached figures see the new summaries.
    await ledger.transact(({ notice }) => Boolean(notice.changed = traceIds));
    await indexer.checkpoint();
  }
  const left = rest.reduce((sum, { bounds }) => sum + bounds.count, 0);
  return { renewed: traceIds.length, left, next: rest[0]?.number ?? null };
}
