import type { VNode } from "preact";
import { keyedName, nameTerm } from "../../model/search/terms.ts";
import type { AppContext } from "../../model/reading/context.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { Figure } from "./figure.tsx";

/** A trace's user, tags and metadata. Each leads to the traces that share it. */
export function ContextFigures({ user, tags, metadata }: AppContext): VNode | null {
  const entries = Object.entries(metadata);
  if (user === null && tags.length + entries.length === 0) return null;
  const link = (filter: string, value: string): VNode => (
    <a key={value} class="link" href={listAddress(nameTerm(filter, value))} title={value}>
      {value.trim() || '""'}
    </a>
  );
  return (
    <dl class="figures trace-context">
      <Figure name="User">{user && link("user", user)}</Figure>
      <Figure name="Tags">{tags.length > 0 && tags.map((tag) => link("tag", tag))}</Figure>
      {entries.map(([key, value]) => (
        <Figure key={key} name={key}>{link(keyedName("meta", key), String(value))}</Figure>
      ))}
    </dl>
  );
}
