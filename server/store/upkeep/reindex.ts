import { RULES_VERSION } from "../../../model/trace/read_trace.ts";
import type { Ledger } from "../log/ledger.ts";
import type { Indexer } from "../summaries/indexer.ts";

/** Reads wait while this many traces are summarised. */
const TRACES_PER_TURN = 4;

export interface ReindexOptions {
  /** Also the summaries that the present rules made. */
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

/** Makes some summaries again from their spans: those of one page of the catalog, the newest first. */
export async function reindexSome(
  { indexer, ledger }: { indexer: Indexer; ledger: Ledger },
  { all = false, from = Infinity, signal }: ReindexOptions = {},
): Promise<Reindexed> {
  const isDue = ({ rules }: { rules: number }): boolean => all || rules < RULES_VERSION;
  const catalog = await indexer.current();
  const [page, ...rest] = [...catalog.pages.values()]
    .filter(({ number, bounds }) => number <= from && isDue(bounds))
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
