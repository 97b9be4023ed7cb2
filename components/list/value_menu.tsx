import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatCount } from "../../model/text/format.ts";
import { Icon } from "../icons.tsx";
import { TryAgain } from "../try_again.tsx";
import { useFilterValues } from "./use_filter_values.ts";

const TYPING_PAUSE_MS = 150;
/** For these filters the menu first lists keys, and then the values of the chosen key. */
const FAMILIES = ["meta", "score"];

interface ValueMenuProps {
  dimension: string;
  title: string;
  q: string;
  period?: string;
  /** The address of the page with one more term. */
  addressWith(term: string): string;
}

/** The values that a filter has among the matching runs, each a link that adds it to the search. */
export default function ValueMenu(
  { dimension, title, q, period, addressWith }: ValueMenuProps,
): VNode {
  const [key, setKey] = useState<string>();
  const [part, setPart] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>();
  const of = key === undefined ? dimension : `${dimension}.${key}`;
  const { data, error, retry } = useFilterValues(of, { q, period, part });
  const listsKeys = key === undefined && FAMILIES.includes(dimension);
  useLayoutEffect(() => field.current!.focus(), []);

  function choose(next: string | undefined): void {
    // The clicked button is about to be removed, and losing the focus would close the menu.
    field.current!.focus();
    setPart(field.current!.value = "");
    setKey(next);
  }
  const more = data ? data.valueCount - data.values.length : 0;
  return (
    <div class="value-menu" role="group" aria-label={title} tabIndex={-1}>
      {key !== undefined && (
        <button
          type="button"
          class="button quiet"
          onClick={() => choose(undefined)}
        >
          <Icon name="left" />
          <span class="truncate">{key}</span>
        </button>
      )}
      <input
        ref={field}
        class="input"
        aria-label="Find a value"
        placeholder="Find…"
        onInput={({ currentTarget: { value } }) => {
          clearTimeout(timer.current);
          timer.current = setTimeout(() => setPart(value), TYPING_PAUSE_MS);
        }}
      />
      <ul>
        {data?.values.map(({ value, runs, term }) => {
          const label = (
            <>
              <span class="truncate" title={value}>{value.trim() || '""'}</span>
              <span class="faint number">{formatCount(runs)}</span>
            </>
          );
          return (
            <li key={value}>
              {listsKeys
                ? (
                  <button type="button" onClick={() => choose(value)}>
                    {label}
                    <Icon name="right" />
                  </button>
                )
                : (
                  <>
                    <a href={addressWith(term)}>{label}</a>
                    <a
                      class="value-exclude"
                      href={addressWith(`-${term}`)}
                      title="Exclude"
                      aria-label={`Exclude ${value}`}
                    >
                      <Icon name="minus" />
                    </a>
                  </>
                )}
            </li>
          );
        })}
      </ul>
      <p class="faint" role="status">
        {error ?? (!data
          ? "Counting…"
          : data.valueCount === 0
          ? "None among these runs."
          : more > 0 && `${formatCount(more)} more. Type to find one.`)}
        {data?.caveats.map((caveat) => ` ${caveat}`)}
        {error && <TryAgain retry={retry} />}
      </p>
    </div>
  );
}
