import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../components/icons.tsx";
import { onDemand } from "../components/on_demand.ts";
import { readTerms } from "../model/search/query.ts";
import { joinSearch } from "../model/search/terms.ts";
import { withParams } from "../model/views/addresses.ts";

const MENUS = {
  status: "Status",
  service: "Service",
  agent: "Agent",
  model: "Model",
  tool: "Tool",
  node: "Node",
  user: "User",
  tag: "Tag",
  meta: "Metadata",
  score: "Score",
  error: "Error",
};

const menu = onDemand(() => import("../components/list/value_menu.tsx"));

interface FilterBarProps {
  /** The search, which must be valid. */
  q: string;
  /** The page, and its other parameters. */
  path: string;
  params: { period?: string; [name: string]: string | boolean | undefined };
}

/**
 * Lets the reader build a search without typing. Each filter has a menu of its values, and each
 * term can be removed.
 */
export default function FilterBar({ q, path, params }: FilterBarProps): VNode {
  const [open, setOpen] = useState<string>();
  const Menu = menu.use(open !== undefined);
  const terms = readTerms(q).map(({ source }) => source);
  const address = (...terms: string[]): string =>
    withParams(path, { q: joinSearch(...new Set(terms)), ...params });
  return (
    <div class="filter-bar" role="group" aria-label="Filters of the search">
      {Object.entries(MENUS).map(([dimension, title]) => (
        <div
          key={dimension}
          class="filter needs-script"
          onFocusOut={({ currentTarget, relatedTarget }) =>
            currentTarget.contains(relatedTarget as Node) || setOpen(undefined)}
          onKeyDown={({ key, currentTarget }) => {
            if (key !== "Escape") return;
            currentTarget.querySelector("button")!.focus();
            setOpen(undefined);
          }}
        >
          <button
            type="button"
            class="button quiet"
            aria-expanded={open === dimension}
            // Safari does not focus a button that is clicked, which would look like leaving the menu.
            onMouseDown={(event) => event.preventDefault()}
            onClick={({ currentTarget }) => {
              currentTarget.focus();
              setOpen(open === dimension ? undefined : dimension);
            }}
          >
            {title}
            <Icon name="down" />
          </button>
          {open === dimension && Menu && (
            <Menu
              {...{ dimension, title, q }}
              period={params.period}
              addressWith={(term) => address(...terms, term)}
            />
          )}
        </div>
      ))}
      {terms.map((term) => (
        <a
          key={term}
          class="badge filter-term"
          href={address(...terms.filter((other) => other !== term))}
          aria-label={`Remove ${term}`}
          title={`Remove ${term}`}
        >
          <span class="truncate">{term}</span>
          <Icon name="close" />
        </a>
      ))}
    </div>
  );
}
