import type { TreeRow } from "../span/tree.ts";
import { compare } from "../text/compact.ts";
import { copyOutline, type SpanOutline } from "./outline.ts";

/** Node's start times are cut to milliseconds, so a child may seem this much ahead of its parent. */
const TOLERANCE = 2_000_000n;

/** The shifts that keep one instance's spans inside their parents on other instances. */
interface Bounds {
  least: bigint;
  most?: bigint;
  /** A span breaks a bound that it must keep, so the clock is surely off. */
  isOff: boolean;
}

/**
 * Returns the outlines with comparable times, or `null` if they need no change. It corrects clock
 * skew, and gives no duration to a span that ends before it starts. A span without a start takes
 * that of its first child, else its own end, else its parent's start.
 */
export function onOneClock(rows: readonly TreeRow<SpanOutline>[]): SpanOutline[] | null {
  const shifts = clockShifts(rows);
  if (shifts.size === 0 && rows.every(({ span }) => span.start > 0n && span.end >= span.start)) {
    return null;
  }
  const times = new Map<TreeRow<SpanOutline> | null, { start: bigint; end: bigint }>();
  for (const row of rows.toReversed()) {
    const shift = shifts.get(row.span.sender.instance) ?? 0n;
    const [start, end] = [row.span.start, row.span.end].map((time) => time && time + shift);
    const inside = start ? [] : row.children.flatMap((child) => times.get(child)!.start || []);
    times.set(row, { start: start || inside.sort(compare)[0] || end, end });
  }
  return rows.map((row) => {
    const time = times.get(row)!;
    time.start ||= times.get(row.parent)?.start ?? 0n;
    const { start, end } = time;
    if (start === row.span.start && end === row.span.end && end >= start) return row.span;
    return copyOutline(row.span, { start, end: end < start ? start : end });
  });
}

/**
 * By instance, the nanoseconds to add to the times of its spans. A span cannot start before its
 * parent, nor serve a request after it was answered. Clocks that allow both are left alone.
 */
function clockShifts(rows: readonly TreeRow<SpanOutline>[]): Map<string, bigint> {
  const shifts = new Map<string, bigint>();
  const reference = rows[0].span.sender.instance;
  const crossings = rows.filter(({ span, parent }) =>
    parent && span.sender.instance !== parent.span.sender.instance &&
    span.sender.instance !== reference && span.start > 0n && parent.span.start > 0n
  );
  if (crossings.length === 0) return shifts;
  // In the order of the rows, so a caller's clock is set right before those that it calls.
  for (const [instance, calls] of Map.groupBy(crossings, ({ span }) => span.sender.instance)) {
    let bounds: Bounds | undefined;
    for (const { span, parent } of calls) {
      const caller = parent!.span;
      const shift = shifts.get(caller.sender.instance) ?? 0n;
      const least = caller.start + shift - span.start;
      bounds ??= { least, isOff: false };
      if (least > bounds.least) bounds.least = least;
      if (least > TOLERANCE) bounds.isOff = true;
      if (caller.open) continue;
      const most = caller.end + shift - span.end;
      if (bounds.most === undefined || most < bounds.most) bounds.most = most;
      if (span.isServer && span.start - (caller.end + shift) > TOLERANCE) bounds.isOff = true;
    }
    const { least, most = least, isOff } = bounds!;
    if (isOff) shifts.set(instance, most > least ? (least + most) / 2n : least);
  }
  return shifts;
}
