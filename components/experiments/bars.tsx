import type { VNode } from "preact";

export interface Bar {
  href: string;
  label: string;
  /** A fraction of the chart's height, from 0 to 1. */
  height: number;
  /** The share of the bar that stands for failures. */
  failed: number;
}

/** This keeps a bar of one trace among thousands visible. */
const MIN_HEIGHT = 3;

/** A bar chart of links. The small kind repeats what a larger one shows, so the Tab key passes it. */
export function Bars(
  { label, bars, small }: { label: string; bars: (Bar | null)[]; small?: boolean },
): VNode {
  return (
    <svg
      class={small ? "bars small" : "bars"}
      viewBox={`0 0 ${bars.length * 10} 100`}
      preserveAspectRatio="none"
      role="group"
      aria-label={label}
    >
      {bars.map((bar, at) => {
        if (bar === null) return null;
        const height = Math.max(Math.round(bar.height * 100), MIN_HEIGHT);
        const failed = bar.failed && Math.max(Math.round(height * bar.failed), MIN_HEIGHT);
        const x = at * 10;
        return (
          <a key={at} href={bar.href} tabindex={small ? -1 : undefined}>
            <title>{bar.label}</title>
            <path class="slot" d={`M${x} 0h10v100h-10z`} />
            <path class="bar" d={`M${x + 1} ${100 - failed}h8v${failed - height}h-8z`} />
            {failed > 0 && <path class="failed" d={`M${x + 1} 100h8v${-failed}h-8z`} />}
          </a>
        );
      })}
    </svg>
  );
}
