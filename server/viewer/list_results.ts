import { PAGE_ROWS, type Results } from "../../islands/list/results.ts";
import { readSearch } from "../../islands/list/search_address.ts";
import { type Context, HttpError } from "../http/route.ts";
import { findTraces } from "../search/find_traces.ts";

/** How long a search may keep the reader waiting for what it has found so far. */
const BUDGET_MS = 400;

/** The page of the trace list that the request's `q` and `cursor` ask for. */
export async function listResults(
  { req, url, state: { store } }: Context,
  budgetMs = BUDGET_MS,
): Promise<Results> {
  const search = readSearch(url.searchParams);
  const version = await store.getVersion();
  try {
    const { traces, cursor, incomplete } = await findTraces(store, {
      ...search,
      limit: PAGE_ROWS,
      signal: req.signal,
      budgetMs,
    });
    return { search, traces, older: cursor, version, incomplete };
  } catch (error) {
    // A filter that is half typed is no failure: the list says what is wrong with it.
    if (!(error instanceof HttpError && error.status === 400)) throw error;
    return { search, traces: [], older: null, version, problem: error.message };
  }
}
