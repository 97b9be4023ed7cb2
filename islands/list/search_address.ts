import { listAddress } from "../../components/addresses.ts";

// The address bar holds the search. The field writes to it, and the field and the list follow it.
const CHANGED = "searchchange";

export interface Search {
  q: string;
  cursor: string | null;
}

export function readSearch(query: URLSearchParams): Search {
  return { q: query.get("q") ?? "", cursor: query.get("cursor") };
}

/** Puts a search into the address bar, as a new history entry or in place of the current one. */
export function showSearch(q: string, entry: "push" | "replace"): void {
  history[`${entry}State`](null, "", listAddress(q));
  dispatchEvent(new Event(CHANGED));
}

/** Calls the listener with each new search, also after the back button. */
export function onSearch(listener: (search: Search) => void): void {
  for (const type of [CHANGED, "popstate"]) {
    addEventListener(type, () => listener(readSearch(new URLSearchParams(location.search))));
  }
}
