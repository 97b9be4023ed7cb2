import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export const ROW_HEIGHT = 28;
/** The window moves by this many rows at a time, and reaches as far past each edge of the screen. */
const STRIDE = 12;

interface RowWindowOptions {
  /**
   * The position of the selected row, or -1. It is scrolled into view whenever one of the keys
   * changes.
   */
  position: number;
  /** Changes with the selection. */
  revealKey: string;
  /** Changes with the filter and the sorting. */
  orderKey: string;
  /** A sorted list is read from its top, wherever the selected row has gone. */
  opensAtTop: boolean;
  rowCount: number;
}

/**
 * Returns the range of rows to render, or null before hydration. A reader who has scrolled to the
 * end stays there as rows arrive.
 */
export function useRowWindow(
  scroller: RefObject<HTMLElement>,
  { position, revealKey, orderKey, opensAtTop, rowCount }: RowWindowOptions,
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
    const observer = new ResizeObserver(measure);
    observer.observe(scroller.current!);
    return () => observer.disconnect();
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

  const orderBefore = useRef<string>();
  useLayoutEffect(() => {
    const element = scroller.current!;
    if (count === 0) return;
    const isNewOrder = orderKey !== orderBefore.current;
    orderBefore.current = orderKey;
    if (isNewOrder && opensAtTop) {
      element.scrollTop = 0;
      return measure();
    }
    if (position < 0) return;
    const viewHeight = element.clientHeight - element.firstElementChild!.clientHeight - ROW_HEIGHT;
    const offset = position * ROW_HEIGHT - element.scrollTop;
    const overshoot = offset < 0 ? offset : Math.max(offset - viewHeight, 0);
    // A move to a nearby row scrolls just enough to show it. After a jump, the row is centred.
    element.scrollTop += Math.abs(overshoot) > 2 * ROW_HEIGHT ? offset - viewHeight / 2 : overshoot;
    measure();
  }, [revealKey, orderKey, count > 0]);

  return count === 0 ? null : [from, from + count];
}
