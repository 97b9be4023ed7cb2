/** A stretch of the trace, in nanoseconds from its start. */
export type Range = readonly [from: number, to: number];

const SHORTEST = 100;

/** The range moved to lie within the trace, or null when it covers all of it. */
export function clampRange([from, to]: Range, total: number): Range | null {
  const length = Math.max(Math.round(to - from), SHORTEST);
  if (!(length < total)) return null;
  const start = Math.min(Math.max(Math.round(from), 0), total - length);
  return [start, start + length];
}

/** Multiplies the range's length, and leaves the moment at `anchor` (0 to 1) in its place. */
export function scaleRange([from, to]: Range, factor: number, anchor = 0.5): Range {
  const moment = from + (to - from) * anchor;
  return [moment - (moment - from) * factor, moment + (to - moment) * factor];
}

/** Moves the range by a share of its length. */
export function shiftRange([from, to]: Range, share: number): Range {
  return [from + (to - from) * share, to + (to - from) * share];
}

/** Where a moment lies in the range, from 0 to 1. */
export function shareOf([from, to]: Range, moment: number): number {
  return Math.min(Math.max((moment - from) / (to - from), 0), 1);
}

export interface Tick {
  moment: number;
  label: string;
}

const UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]] as const;

/** At most `count` round moments, with as many digits as it takes to tell them apart. */
export function ticksOf([from, to]: Range, count: number): Tick[] {
  const least = Math.max((to - from) / count, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least)!;
  const [size, unit] = UNITS.find(([size]) => to >= size) ?? UNITS[3];
  const digits = Math.max(0, Math.ceil(Math.log10(size / step)));
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.ceil(to / step) - first }, (_, index) => {
    const moment = (first + index) * step;
    return { moment, label: moment === 0 ? "0" : `${(moment / size).toFixed(digits)} ${unit}` };
  });
}
