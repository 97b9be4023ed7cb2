import type { VNode } from "preact";
import { Icon } from "../components/icons.tsx";

/** The search form in the top bar. */
export default function SearchField({ q }: { q: string }): VNode {
  return (
    <form class="search" role="search" action="/">
      <label class="field">
        <Icon name="search" />
        <input
          type="search"
          name="q"
          defaultValue={q}
          aria-label="Search traces"
          placeholder="Search traces"
        />
      </label>
    </form>
  );
}
