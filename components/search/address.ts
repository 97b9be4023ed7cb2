import { signal } from "@preact/signals";
import { readSearch, type Search, searchAddress } from "../../model/views/addresses.ts";
import { withBase } from "../../model/views/site.ts";

/**
 * The search in the address bar, or null while it is still the one that the page loaded with. The
 * search field writes it, and both the field and the list follow it.
 */
const newSearch = signal<Search | null>(null);

function readAddress(): void {
  newSearch.value = readSearch(new URLSearchParams(location.search));
}

/** Puts a search into the address bar, as a new history entry or in place of the current one. */
export function showSearch(q: string, entry: "push" | "replace"): void {
  const shown = readSearch(new URLSearchParams(location.search));
  history[`${entry}State`](null, "", withBase(searchAddress({ ...shown, q, cursor: null })));
  readAddress();
}

/**
 * Calls the listener with each new search, including one from the Back button or from before this
 * call.
 */
export function onSearch(listener: (search: Search) => void): void {
  addEventListener("popstate", readAddress);
  newSearch.subscribe((search) => search && listener(search));
}
