import type { VNode } from "preact";
import type { Excerpt } from "../../model/search/hit.ts";
import { formatCount } from "../../model/text/format.ts";

/** On a span's page: the text around a search's hit, which may lie deep in a folded value. */
export function SearchMatch(excerpt: Excerpt): VNode {
  const { label, before, match, after, offset, length } = excerpt;
  const isPart = before.length + match.length + after.length < length;
  return (
    <section class="search-match panel" aria-label="Search match">
      <h2>
        Found in <code>{label}</code> {isPart && (
          <span class="faint">
            at character {formatCount(offset + 1)} of {formatCount(length)}
          </span>
        )}
      </h2>
      <p dir="auto">
        {before.length < offset && "…"}
        {before}
        <mark>{match}</mark>
        {after}
        {offset + match.length + after.length < length && "…"}
      </p>
    </section>
  );
}
