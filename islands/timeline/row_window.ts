import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export const ROW_HEIGHT = 28;
/** The window moves by this many rows at a time, and reaches as far past each edge of the screen. */
const STRIDE = 12;

/**
 * The positions of the rows to draw, or null until the page is live. Whenever `revealKey` changes,
 * the row at `position` is scrolled into sight. A reader at the end stays there as rows arrive.
 */
export function useRowWindow(
  scroller: RefObject<HTMLElement>,
  position: number,
  revealKey: string,
  rowCount: number,
): readonly [from: number, to: number] | null {
  const [from, setFrom] = useState(0);
  const [count, setCount] = useState(0);

  function measure(): void {
    const { scrollTop, clientHeight } = scroller.current!;
    setFrom(Math.max(Math.floor(scrollTop / ROW_HEIGHT / STRIDE) - 1, 0) * STRIDE);
    setCount(Math.ceil(clientHeight / ROW_HEIGHT) + 3 * STRIDE);
  }

  useLayoutEffect(() => {
    measure();
    scroller.current!.addEventListener("scroll", measure, { passive: true });
    new ResizeObserver(measure).observe(scroller.current!);
  }, []);

  const rowsBefore = useRef(rowCount);
  useLayoutEffect(() => {
    const { scrollTop, clientHeight, scrollHeight } = scroller.current!;
    const growth = (rowCount - rowsBefore.current) * ROW_HEIGHT;
    rowsBefore.current = rowCount;
    const wasAtEnd = scrollTop > 0 &&
      scrollTop + clientHeight > scrollHeight - growth - ROW_HEIGHT / 2;
    if (growth > 0 && wasAtEnd) scroller.current!.scrollTop += growth;
  }, [rowCount]);

  useLayoutEffect(() => {
    const element = scroller.current!;
    if (count === 0 || position < 0) return;
    const room = element.clientHeight - element.firstElementChild!.clientHeight - ROW_HEIGHT;
    const offset = position * ROW_HEIGHT - element.scrollTop;
    const overshoot = offset < 0 ? offset : Math.max(offset - room, 0);
    // A step scrolls by a step. After a jump the row sits in the middle, among its neighbours.
    element.scrollTop += Math.abs(overshoot) > 2 * ROW_HEIGHT ? offset - room / 2 : overshoot;
    measure();
  }, [revealKey, count > 0]);

  return count === 0 ? null : [from, from + count];
}
