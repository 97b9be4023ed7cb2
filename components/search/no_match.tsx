import type { VNode } from "preact";
import { correctSearch, readTerms } from "../../model/search/query.ts";
import { filterTerm } from "../../model/search/terms.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";

/** What a search without results shows: it offers to look for its plain words elsewhere. */
export function SearchNoMatch({ q }: { q: string }): VNode {
  const terms = readTerms(q);
  const corrected = correctSearch(q);
  const hasWords = terms.some(({ filter, excluded }) => !filter && !excluded);
  const searchIn = (name: string): string =>
    listAddress(
      terms.map(({ filter, excluded, source, value }) =>
        filter || excluded ? source : filterTerm(name, value)
      ).join(" "),
    );
  return (
    <div class="empty">
      <Icon name="search" />
      <h2>No trace matches this search</h2>
      <p>
        {corrected
          ? corrected.hint
          : hasWords
          ? "Plain words match a trace's input, name, id, thread, service and status."
          : "A trace has to pass every filter. Names match whole, unless they have a * in them."}
      </p>
      <div class="actions search-elsewhere">
        {corrected && (
          <a class="button primary" href={listAddress(corrected.q)}>Correct the search</a>
        )}
        {hasWords && (
          <a class={corrected ? "button" : "button primary"} href={searchIn("text")}>
            Search inside messages
          </a>
        )}
        {hasWords && <a class="button" href={searchIn("note")}>Search notes</a>}
        <a class="button" href="/">Show all traces</a>
      </div>
    </div>
  );
}
