import type { VNode } from "preact";
import type { Summary } from "../../model/trace/summary.ts";
import { compareAddress } from "./address.ts";

/** Nothing, unless the run is an edit. */
export function CompareWithEdited(
  { summary: { traceId, replaces } }: { summary: Summary },
): VNode | null {
  return replaces === null
    ? null
    : (
      <a class="link compare-edited" href={compareAddress({ a: replaces, b: traceId })}>
        Compare with the run this one edits
      </a>
    );
}
