import type { VNode } from "preact";
import type { Summary } from "../../model/trace/summary.ts";
import { compareAddress } from "./address.ts";

/**
 * Links a rerun or an edit to its comparison with the original run. For other runs it renders
 * nothing.
 */
export function CompareWithEdited(
  { summary: { traceId, replaces, rerunOf } }: { summary: Summary },
): VNode | null {
  const earlier = rerunOf ?? replaces;
  return earlier === null
    ? null
    : (
      <a class="link compare-edited" href={compareAddress({ a: earlier, b: traceId })}>
        Compare with {rerunOf ? "the recording" : "the run this one edits"}
      </a>
    );
}
