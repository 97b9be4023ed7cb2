import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { listAddress } from "../../components/addresses.ts";
import { fetchOk } from "../../components/values/use_fetched.ts";
import { follow } from "../live/follow.ts";
import { isReading, notePlace } from "./place.ts";
import { keepShownRows, PAGE_ROWS, type Results } from "./results.ts";
import { onSearch, readSearch, type Search } from "./search_address.ts";

export interface LiveResults {
  results: Results;
  /** Set while newer rows wait, because they would take the reader's place away. */
  showHeld: (() => void) | null;
  searching: boolean;
  /** Stops a search that is under way, or goes on with one that was stopped. */
  toggleSearch(): void;
  problem: string | null;
  live: boolean;
  setLive(live: boolean): void;
}

/** The list's rows, following the address bar's search and the store. */
export function useResults(initial: Results): LiveResults {
  const [results, setResults] = useState(initial);
  const [held, setHeld] = useState<Results | null>(null);
  const [searching, setSearching] = useState(false);
  const [problem, setProblem] = useState(initial.problem ?? null);
  const [live, setLive] = useState(true);
  const shown = useRef(initial);
  const restorePlace = useRef<() => void>();
  const request = useRef<AbortController>();

  function show(next: Results): void {
    setHeld(null);
    setResults(shown.current = next);
  }

  /** A long search comes in parts, each shown as it arrives, until the page is full. */
  async function load({ q, cursor }: Search, soFar?: Results): Promise<void> {
    request.current?.abort();
    const { signal } = request.current = new AbortController();
    setSearching(true);
    try {
      do {
        const response = await fetchOk(listAddress(q, soFar?.older ?? cursor, "/results"), signal);
        const found: Results = await response.json();
        setProblem(found.problem ?? null);
        if (!soFar) {
          document.title = `${q || "Traces"} · nodeartifact`;
          scrollTo(0, 0);
        }
        if (found.problem) break;
        const traces = [...soFar?.traces ?? [], ...found.traces];
        const incomplete = traces.length < PAGE_ROWS ? found.incomplete : undefined;
        show(soFar = { ...soFar ?? found, traces, older: found.older, incomplete });
      } while (soFar.incomplete);
    } catch (error) {
      if (signal.aborted) return;
      setProblem(`The search failed. ${(error as Error).message}`);
    }
    setSearching(false);
  }

  function toggleSearch(): void {
    if (!searching) return void load(shown.current.search, shown.current);
    request.current!.abort();
    setSearching(false);
  }

  useLayoutEffect(() => {
    onSearch(load);
    const search = readSearch(new URLSearchParams(location.search));
    if (search.q !== initial.search.q) load(search);
    else if (initial.incomplete) load(search, initial);
  }, []);

  useLayoutEffect(() => {
    if (!live || searching || problem || shown.current.incomplete) return;
    const { search: { q, cursor }, version } = shown.current;
    return follow(listAddress(q, cursor, "/live"), version, {
      traces(latest: Results): void {
        const next = isReading() ? keepShownRows(shown.current, latest) : latest;
        if (next === null) return setHeld(latest);
        restorePlace.current = notePlace();
        show(next);
      },
      idle(): void {
        setLive(false);
        // Someone who comes back to the window has often just run their agent.
        addEventListener("focus", () => setLive(true), { once: true });
      },
    });
  }, [live, searching, problem]);

  useLayoutEffect(() => {
    restorePlace.current?.();
    restorePlace.current = undefined;
  }, [results]);

  const showHeld = held && ((): void => {
    show(held);
    scrollTo(0, 0);
  });
  return { results, showHeld, searching, toggleSearch, problem, live, setLive };
}
