import type { VNode } from "preact";
import { type Search, searchAddress, type Sort, withParams } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";

const ORDERS: [name: string, sort?: Sort][] = [
  ["Newest"],
  ["Slowest", "duration"],
  ["Costliest", "cost"],
  ["Most tokens", "tokens"],
];

/** The other ways to look at the traces of a search. */
export function ListViews({ search }: { search: Search }): VNode {
  const { q, answers } = search;
  return (
    <div class="actions list-views">
      <div class="button-group list-orders" role="group" aria-label="Order">
        {ORDERS.map(([name, sort]) => (
          <a
            key={name}
            class="button"
            href={searchAddress({ ...search, cursor: null, sort })}
            aria-current={sort === search.sort || undefined}
          >
            {name}
          </a>
        ))}
      </div>
      <a
        class="button quiet"
        href={searchAddress({ ...search, answers: answers ? undefined : true })}
      >
        <Icon name="reply" />
        {answers ? "Hide answers" : "Show answers"}
      </a>
      {q.trim() && (
        <>
          <a class="button quiet" href={withParams("/stats", { q, period: "all" })}>Their trends</a>
          <a class="button quiet" href={withParams("/stats/common", { q, period: "all" })}>
            What they have in common
          </a>
        </>
      )}
    </div>
  );
}
