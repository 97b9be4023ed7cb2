import type { JSX, VNode } from "preact";
import { useState } from "preact/hooks";
import { type Range, shareOf, type Tick } from "./zoom.ts";

interface RulerProps {
  range: Range;
  ticks: readonly Tick[];
  total: number;
  onZoom: (range: Range) => void;
}

/** A drag narrower than this share of the ruler is a click. */
const MIN_DRAG = 0.01;

export function percent(share: number): string {
  return `${+(share * 100).toFixed(3)}%`;
}

/** Where the pointer is across an element, from 0 to 1. */
export function pointerShare({ clientX }: MouseEvent, element: Element): number {
  const { left, right } = element.getBoundingClientRect();
  return shareOf([left, right], clientX);
}

/** The time axis. Dragging across it zooms to that stretch. */
export function Ruler({ range, ticks, total, onZoom }: RulerProps): VNode {
  const [drag, setDrag] = useState<[number, number] | null>(null);
  const [low, high] = drag?.toSorted((a, b) => a - b) ?? [0, 0];
  const momentAt = (share: number): number => range[0] + share * (range[1] - range[0]);

  function begin(event: JSX.TargetedPointerEvent<HTMLElement>): void {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const share = pointerShare(event, event.currentTarget);
    setDrag([share, share]);
  }

  function finish(): void {
    if (high - low > MIN_DRAG) onZoom([momentAt(low), momentAt(high)]);
    setDrag(null);
  }

  return (
    <div
      class="ruler"
      title="Drag to zoom"
      onPointerDown={begin}
      onPointerMove={(event) =>
        drag && setDrag([drag[0], pointerShare(event, event.currentTarget)])}
      onPointerUp={finish}
      onPointerCancel={() => setDrag(null)}
    >
      {ticks.map(({ moment, label }) => (
        <span key={moment} class="tick" style={{ left: percent(shareOf(range, moment)) }}>
          {shareOf(range, moment) < 1 - 0.6 / ticks.length && label}
        </span>
      ))}
      {drag && (
        <span class="ruler-drag" style={{ left: percent(low), width: percent(high - low) }} />
      )}
      {range[1] - range[0] < total && (
        <span
          class="ruler-window"
          style={{ left: percent(range[0] / total), width: percent((range[1] - range[0]) / total) }}
        />
      )}
    </div>
  );
}
