import type { VNode } from "preact";
import { clip } from "../../model/text/format.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { compareAddress } from "../compare/address.ts";
import { Icon } from "../icons.tsx";

/** The first pick stays as A, so that one run can be compared with several others in turn. */
export function togglePick(picked: readonly Summary[], trace: Summary): Summary[] {
  const others = picked.filter(({ traceId }) => traceId !== trace.traceId);
  return others.length < picked.length ? others : [...others.slice(0, 1), trace];
}

/** The runs that are picked to compare, which a new search may have taken off the page. */
export function PickedRuns(
  { picked: [a, b], onClear }: { picked: readonly Summary[]; onClear(): void },
): VNode {
  return (
    <section class="picked-runs" aria-label="Runs to compare">
      <div role="status">
        <span class="truncate">
          <span class="badge">A</span> {clip(traceTitle(a))}
        </span>
        <span class="truncate">
          <span class="badge">B</span>{" "}
          {b ? clip(traceTitle(b)) : <span class="faint">Pick another run</span>}
        </span>
      </div>
      <a
        class={b ? "button primary" : "button"}
        href={compareAddress({ a: a.traceId, b: b?.traceId })}
      >
        <Icon name="compare" />Compare
      </a>
      <button
        type="button"
        class="button quiet square"
        aria-label="Clear the picks"
        onClick={onClear}
      >
        <Icon name="close" />
      </button>
    </section>
  );
}
