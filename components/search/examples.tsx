import type { RefObject, VNode } from "preact";
import type { Filter } from "../../model/search/filter.ts";
import { FILTERS } from "../../model/search/filters.ts";
import { BASICS } from "../../model/search/help.ts";
import { counted } from "../../model/text/format.ts";
import { useFilterValues } from "../list/use_filter_values.ts";

type Example = Pick<Filter, "example" | "meaning"> & { isWhole?: boolean };

/** The filters whose values the server can list. */
const HAS_VALUES =
  /^(service|agent|user|tag|model|tool|node|edge|graph|source|prompt|experiment|meta(\..+)?|score\..+):$/;

const GROUPS = [["Words", BASICS] as const, ...Map.groupBy(FILTERS, ({ group }) => group)];

interface SearchExamplesProps {
  field: RefObject<HTMLInputElement>;
  showsAll: boolean;
  /** The start of a filter's name that is being typed, or nothing. */
  prefix: string;
  close(): void;
  keepFocus(event: Event): void;
}

/** The whole search syntax, or the filters that fit what is being typed. */
export default function SearchExamples(
  { field, showsAll, prefix, close, keepFocus }: SearchExamplesProps,
): VNode {
  const fitting = prefix ? FILTERS.filter(({ name }) => `${name}:`.startsWith(prefix)) : [];

  const of = HAS_VALUES.test(prefix) ? prefix.slice(0, -1) : undefined;
  const rest = field.current!.value.slice(0, -prefix.length).replace(/-$/, "");
  const values = useFilterValues(of, { q: rest }).data?.values.slice(0, 8) ?? [];

  /** Adds the example with its value selected, so that typing puts the user's own in its place. */
  function insert(example: string, isWhole: boolean): void {
    const input = field.current!;
    const kept = prefix ? input.value.slice(0, -prefix.length) : input.value.replace(/\S$/, "$& ");
    const head = /^(-?[\w.]+:[<>]?)?"?/.exec(example)![0];
    input.value = kept + example;
    input.focus();
    if (!isWhole) {
      input.setSelectionRange(kept.length + head.length, input.value.replace(/"$/, "").length);
    }
    input.dispatchEvent(new Event("input"));
    close();
  }

  const row = ({ example, meaning, isWhole = false }: Example): VNode => {
    const name = /^-?[\w.]+:/.exec(example)?.[0] ?? "";
    return (
      <button key={example} type="button" onClick={() => insert(example, isWhole)}>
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
      {fitting.length + values.length > 0 && (
        <div class="search-help" role="group" aria-label="Filters" onMouseDown={keepFocus}>
          {fitting.map(row)}
          {values.map(({ term, runs }) =>
            row({ example: term, meaning: counted(runs, "run"), isWhole: true })
          )}
        </div>
      )}
    </>
  );
}
