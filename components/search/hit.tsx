import type { VNode } from "preact";
import type { Hit } from "../../model/search/hit.ts";
import { spanAddress } from "../../model/views/addresses.ts";

/** The words that a text search found, in their surroundings, as a link to their span. */
export function SearchHit({ traceId, hit }: { traceId: string; hit: Hit }): VNode {
  const { spanId, spanName, key, passage, snippet, range: [from, to] } = hit;
  const find = new URLSearchParams({ find: snippet.slice(from, to), passage: String(passage) });
  return (
    <a
      class="search-hit"
      href={`${spanAddress(traceId, spanId)}?${find}`}
      title={`${key} of ${spanName}`}
    >
      <span class="search-hit-span truncate">{spanName}</span>
      <span class="search-hit-text" dir="auto">
        <span>
          <span>{snippet.slice(0, from)}</span>
        </span>
        <mark>{snippet.slice(from, to)}</mark>
        <span>{snippet.slice(to)}</span>
      </span>
    </a>
  );
}
