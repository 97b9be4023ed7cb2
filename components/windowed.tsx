import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

interface WindowedProps {
  count: number;
  /** A guess in pixels, for rows that have not been drawn yet. */
  rowHeight: number;
  /** The number of rows in one block. */
  blockSize?: number;
  /** A row that is drawn wherever it is, so that it can be scrolled to or hold the focus. */
  keep?: number;
  row: (index: number) => ComponentChildren;
}

/**
 * Renders a list of any length in blocks, and only the blocks near the screen. The rows stay in the
 * page's normal flow, so they may wrap or expand, and any ancestor may scroll. The server renders
 * the first block.
 */
export function Windowed(
  { count, rowHeight, blockSize = 60, keep = 0, row }: WindowedProps,
): JSX.Element {
  const rows = (start: number): ComponentChildren =>
    Array.from({ length: Math.min(blockSize, count - start) }, (_, offset) => row(start + offset));

  // Blocks are nested, which keeps the number of placeholders small.
  function blocks(start: number, size: number): ComponentChildren {
    const end = Math.min(count, start + size * FAN_OUT);
    return Array.from({ length: Math.ceil((end - start) / size) }, (_, index) => {
      const from = start + index * size;
      return (
        <Block
          key={from}
          height={Math.min(size, count - from) * rowHeight}
          kept={from === 0 || (keep >= from && keep < from + size)}
          draw={() => size === blockSize ? rows(from) : blocks(from, size / FAN_OUT)}
        />
      );
    });
  }

  let size = blockSize;
  while (size * FAN_OUT < count) size *= FAN_OUT;
  return <>{blocks(0, size)}</>;
}

const FAN_OUT = 64;
const NEARBY = { rootMargin: "600px", scrollMargin: "600px" };

interface BlockProps {
  height: number;
  kept: boolean;
  draw: () => ComponentChildren;
}

function Block({ height, kept, draw }: BlockProps): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const measured = useRef(0);
  const [near, setNear] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      const { isIntersecting, boundingClientRect, target } = entries.at(-1)!;
      if (target.firstChild) measured.current = boundingClientRect.height;
      setNear(isIntersecting || target.contains(document.activeElement));
    }, NEARBY);
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  const drawn = near || kept;
  return (
    <div
      ref={element}
      class={drawn ? undefined : "undrawn"}
      style={drawn ? undefined : { height: measured.current || height }}
    >
      {drawn && draw()}
    </div>
  );
}
