import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Search, searchAddress } from "../../model/views/addresses.ts";
import { requestOk } from "../browser/mod.ts";
import { follow } from "../browser/follow.ts";
import { type Kept, keptRowsRefresher, withRefreshed } from "./kept_rows.ts";
import { isReading, notePlace } from "./scroll_position.ts";
import { keepShownRows, PAGE_ROWS, type Results } from "../../model/views/results.ts";
import { documentTitle } from "../../model/views/site.ts";
import { onSearch } from "../search/address.ts";

export interface LiveResults {
  results: Results;
  /** Set while newer rows wait, because they would take the reader's place away. */
  showHeld: (() => void) | null;
  searching: boolean;
  /** Stops a search that is under way, or goes on with one that was stopped. */
  toggleSearch(): void;
  problem: string | null;
  /** Set when the problem is a request that failed, and not the search's words. */
  retry: (() => void) | null;
  live: boolean;
  setLive(live: boolean): void;
}

/** The list's rows, following the address bar's search and the store. */
export function useResults(initial: Results): LiveResults {
  const [results, setResults] = useState(initial);
  const [held, setHeld] = useState<Results | null>(null);
  const [searching, setSearching] = useState(false);
  const [problem, setProblem] = useState(initial.problem ?? null);
  const [retry, setRetry] = useState<(() => void) | null>(null);
  const [live, setLive] = useState(true);
  const shown = useRef(initial);
  /** The last page that was read whole. The shown rows that are not its own are kept ones. */
  const newest = useRef(initial);
  const restorePlace = useRef<() => void>();
  const request = useRef<AbortController>();

  function show(next: Results): void {
    setHeld(null);
    setResults(newest.current = shown.current = next);
  }

  function showInPlace(next: Results): void {
    restorePlace.current = notePlace();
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
    setHeld(next ? null : latest);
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
    restorePlace.current?.();
    restorePlace.current = undefined;
  }, [results]);

  const showHeld = held && ((): void => {
    show(held);
    scrollTo(0, 0);
  });
  return { results, showHeld, searching, toggleSearch, problem, retry, live, setLive };
}
