import { pricesDigest } from "../../../model/reading/own_prices.ts";
import { RULES_VERSION } from "../../../model/trace/read_trace.ts";
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import type { Ledger } from "../log/ledger.ts";
import type { Indexer } from "../summaries/indexer.ts";
import { hasTokens, type PageBounds } from "../catalog/page_format.ts";
import type { StoredTrace } from "../catalog/row.ts";

/** This many traces are summarised at a time, and reads wait meanwhile. */
const TRACES_PER_TURN = 4;

export interface ReindexOptions {
  /** Also renews the summaries that were made with the present rules and prices. */
  all?: boolean;
  /** The page to go on from, which is the `next` of the previous result. */
  from?: number;
  signal?: AbortSignal;
}

export interface Reindexed {
  renewed: number;
  /** About how many traces are still to be looked at. */
  left: number;
  /** The page for the next call, or null if there is none. */
  next: number | null;
}

/**
 * Records that stored summaries are to be renewed with this process's prices. Of several servers
 * with different prices, only the last to start renews them, so that they do not undo each other's
 * work.
 */
export async function claimPrices(database: Database): Promise<void> {
  if (await arePricesClaimed(database)) return;
  await database.commit(database.atomic().set(keys.prices, pricesDigest()));
}

async function arePricesClaimed(database: Database): Promise<boolean> {
  return ((await database.get<number>(keys.prices)).value ?? 0) === pricesDigest();
}

/** Renews the stale summaries of one catalog page from their spans. The newest page comes first. */
export async function reindexSome(
  { database, indexer, ledger }: { database: Database; indexer: Indexer; ledger: Ledger },
  { all = false, from = Infinity, signal }: ReindexOptions = {},
): Promise<Reindexed> {
  const catalog = await indexer.current();
  const isOther = (prices: number): boolean => prices !== pricesDigest();
  const hasOtherPrices = ({ prices = [] }: PageBounds): boolean => prices.some(isOther);
  const reprices = !all && catalog.pages.values().some(({ bounds }) => hasOtherPrices(bounds)) &&
    await arePricesClaimed(database);
  const hasStaleRows = (bounds: PageBounds): boolean =>
    all || bounds.rules < RULES_VERSION || (reprices && hasOtherPrices(bounds));
  const isStale = (row: StoredTrace): boolean =>
    all || row.rules < RULES_VERSION || (reprices && hasTokens(row) && isOther(row.prices));
  const [page, ...rest] = [...catalog.pages.values()]
    .filter(({ number, bounds }) => number <= from && hasStaleRows(bounds))
    .sort((a, b) => b.number - a.number);
  const view = page && await catalog.open(page.number);
  const traceIds = Array.from({ length: view?.count ?? 0 }, (_, slot) => view!.row(slot))
    .filter(isStale).map(({ traceId }) => traceId);
  if (traceIds.length > 0) {
    for (let at = 0; at < traceIds.length; at += TRACES_PER_TURN) {
      signal?.throwIfAborted();
      await indexer.summarizeAgain(traceIds.slice(at, at + TRACES_PER_TURN));
    }
    // The change is also logged, so that open pages and cached figures see the new summaries.
    await ledger.transact(({ notice }) => {
      notice.changed = traceIds;
      return true;
    });
    await indexer.checkpoint();
  }
  const left = rest.reduce((sum, { bounds }) => sum + bounds.count, 0);
  return { renewed: traceIds.length, left, next: rest[0]?.number ?? null };
}
