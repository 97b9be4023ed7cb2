import type { VNode } from "preact";
import type { Filter } from "../model/search/filter.ts";
import { FILTERS } from "../model/search/filters.ts";
import { BASICS } from "../model/search/help.ts";

type Example = Pick<Filter, "example" | "meaning">;

const GROUPS = [["Words", BASICS] as const, ...Map.groupBy(FILTERS, ({ group }) => group)];

interface SearchExamplesProps {
  showsAll: boolean;
  /** The start of a filter's name that is being typed, or nothing. */
  begun: string;
  insert(example: string): void;
  keepFocus(event: Event): void;
}

/** The whole search syntax, or the filters that fit what is being typed. */
export default function SearchExamples(
  { showsAll, begun, insert, keepFocus }: SearchExamplesProps,
): VNode {
  const fitting = begun ? FILTERS.filter(({ name }) => `${name}:`.startsWith(begun)) : [];
  const row = ({ example, meaning }: Example): VNode => {
    const name = /^-?[\w.]+:/.exec(example)?.[0] ?? "";
    return (
      <button key={example} type="button" onClick={() => insert(example)}>
        <code>
          <b>{name}</b>
          {example.slice(name.length)}
        </code>
        <span>{meaning}</span>
      </button>
    );
  };

  return (
    <>
      {showsAll && (
        <div
          class="search-help all"
          role="group"
          aria-label="Search syntax"
          onMouseDown={keepFocus}
        >
          {GROUPS.map(([name, examples]) => (
            <div key={name} role="group" aria-label={name}>
              <p class="section-title" aria-hidden="true">{name}</p>
              {examples.map(row)}
            </div>
          ))}
        </div>
      )}
      {fitting.length > 0 && (
        <div class="search-help" role="group" aria-label="Filters" onMouseDown={keepFocus}>
          {fitting.map(row)}
        </div>
      )}
    </>
  );
}
