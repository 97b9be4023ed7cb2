import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { pointerShare } from "./ruler.tsx";

const [MIN_PERCENT, DEFAULT_PERCENT, MAX_PERCENT] = [30, 58, 80];
const STEPS: Record<string, number> = { ArrowLeft: -4, ArrowRight: 4 };

/** The line between two panes. It sets `--split` on their parent. */
export function Splitter(): VNode {
  const element = useRef<HTMLDivElement>(null);
  const [split, setSplit] = useState(DEFAULT_PERCENT);
  const move = (to: number): void => setSplit(Math.min(Math.max(to, MIN_PERCENT), MAX_PERCENT));
  useLayoutEffect(() => element.current!.parentElement!.style.setProperty("--split", `${split}%`));
  return (
    <div
      ref={element}
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label="Width of the span tree"
      aria-orientation="vertical"
      aria-valuemin={MIN_PERCENT}
      aria-valuemax={MAX_PERCENT}
      aria-valuenow={Math.round(split)}
      onKeyDown={({ key }) => move(split + (STEPS[key] ?? 0))}
      onDblClick={() => move(DEFAULT_PERCENT)}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) => {
        if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
        move(100 * pointerShare(event, event.currentTarget.parentElement!));
      }}
    />
  );
}
