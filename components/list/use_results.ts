import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Search, searchAddress } from "../../model/views/addresses.ts";
import { requestOk } from "../browser/mod.ts";
import { follow } from "../browser/follow.ts";
import { type Kept, keptRowsRefresher, withRefreshed } from "./kept_rows.ts";
import { isReading, saveScrollPosition } from "./scroll_position.ts";
import { keepShownRows, PAGE_ROWS, type Results } from "../../model/views/results.ts";
import { documentTitle } from "../../model/views/site.ts";
import { onSearch } from "../search/address.ts";

interface LiveResults {
  results: Results;
  /**
   * This is set while newer rows are waiting, because showing them would lose the reader's
   * position.
   */
  showPending: (() => void) | null;
  searching: boolean;
  /** Stops a search that is under way, or goes on with one that was stopped. */
  toggleSearch(): void;
  problem: string | null;
  /** This is set when the problem is a failed request, and not a mistake in the search. */
  retry: (() => void) | null;
  live: boolean;
  setLive(live: boolean): void;
}

/** The list's rows, following the address bar's search and the store. */
export function useResults(initial: Results): LiveResults {
  const [results, setResults] = useState(initial);
  const [pending, setPending] = useState<Results | null>(null);
  const [searching, setSearching] = useState(false);
  const [problem, setProblem] = useState(initial.problem ?? null);
  const [retry, setRetry] = useState<(() => void) | null>(null);
  const [live, setLive] = useState(true);
  const shown = useRef(initial);
  /** The newest page that the server sent. Any shown rows that are not in it are kept rows. */
  const newest = useRef(initial);
  const restoreScrollPosition = useRef<() => void>();
  const request = useRef<AbortController>();

  function show(next: Results): void {
    setPending(null);
    setResults(newest.current = shown.current = next);
  }

  function showInPlace(next: Results): void {
    restoreScrollPosition.current = saveScrollPosition();
    setResults(shown.current = next);
  }

  function kept(): Kept {
    const current = new Set(newest.current.traces);
    const rows = shown.current.traces.filter((row) => !current.has(row));
    return { q: shown.current.search.q, traceIds: rows.map(({ traceId }) => traceId) };
  }

  const refreshKept = useMemo(() =>
    keptRowsRefresher(kept, (refreshed) => {
      const next = withRefreshed(shown.current, refreshed);
      if (next.traces.length > 0) showInPlace(next);
      else show(newest.current);
    }), []);

  function showLatest(latest: Results): void {
    const next = isReading() ? keepShownRows(shown.current, latest) : latest;
    newest.current = latest;
    setPending(next ? null : latest);
    if (next) showInPlace(next);
    refreshKept();
  }

  /** A long search comes in parts, each shown as it arrives, until the page is full. */
  async function load(search: Search, soFar?: Results): Promise<void> {
    const { q, cursor } = search;
    request.current?.abort();
    const { signal } = request.current = new AbortController();
    setSearching(true);
    setRetry(null);
    try {
      do {
        const address = searchAddress({ ...search, cursor: soFar?.older ?? cursor }, "/results");
        const response = await requestOk(address, { signal });
        const found: Results = await response.json();
        setProblem(found.problem ?? null);
        if (!soFar) {
          document.title = documentTitle(q || "Traces");
          scrollTo(0, 0);
        }
        if (found.problem) break;
        const traces = [...soFar?.traces ?? [], ...found.traces];
        const incomplete = traces.length < PAGE_ROWS ? found.incomplete : undefined;
        const damaged = (soFar?.damaged ?? 0) + (found.damaged ?? 0);
        show(soFar = { ...soFar ?? found, traces, older: found.older, incomplete, damaged });
      } while (soFar.incomplete);
    } catch (error) {
      if (signal.aborted) return;
      setProblem(`The search failed. ${(error as Error).message}`);
      setRetry(() => () => load(search, soFar));
    }
    setSearching(false);
  }

  function toggleSearch(): void {
    if (!searching) return void load(shown.current.search, shown.current);
    request.current!.abort();
    setSearching(false);
  }

  useLayoutEffect(() => {
    if (initial.incomplete) load(initial.search, initial);
    onSearch(load);
  }, []);

  useLayoutEffect(() => {
    const { search, version, incomplete } = shown.current;
    // Sorting reads the whole store, which is too much for each change of it.
    if (!live || searching || problem || incomplete || search.sort) return;
    return follow(searchAddress(search, "/live"), version, { traces: showLatest });
  }, [live, searching, problem]);

  useLayoutEffect(() => {
    restoreScrollPosition.current?.();
    restoreScrollPosition.current = undefined;
  }, [results]);

  const showPending = pending && ((): void => {
    show(pending);
    scrollTo(0, 0);
  });
  return { results, showPending, searching, toggleSearch, problem, retry, live, setLive };
}
