// Comparisons and durations, which both the search and the timeline's filter read.
import { foldLine } from "./fold.ts";

export type Test<Value> = (value: Value | null | undefined) => boolean;

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  min: 6e4,
  h: 36e5,
  d: 864e5,
  w: 6048e5,
};
export const NUMBER = String.raw`(\d+(?:\.\d+)?|\.\d+)`;
const DURATION = new RegExp(`^${NUMBER}(${Object.keys(UNIT_MS).join("|")})$`);

/** Multiplies without the rounding error by which 1.1 × 1,000 would be more than 1,100. */
export function scale(digits: string, factor: number): number {
  return Number((Number(digits) * factor).toPrecision(15));
}

/** Reads a duration such as `250ms` or `1.5s`, in milliseconds. */
export function readDuration(text: string): number | undefined {
  const [, digits, unit] = DURATION.exec(text) ?? [];
  return digits ? scale(digits, UNIT_MS[unit]) : undefined;
}

/** Reads `>5`, `>=5`, `<5`, `<=5`, `5` or `1..5`. An unknown value passes none of them. */
export function readComparison(
  text: string,
  read: (text: string) => number | undefined,
): Test<number> | undefined {
  const [, operator, operand] = /^([<>]?=?)(.*)$/s.exec(foldLine(text))!;
  const bounds = operand.split("..").map(read);
  if (bounds.includes(undefined) || bounds.length > (operator ? 1 : 2)) return undefined;
  const [low, high = low] = bounds as number[];
  if (low > high) return undefined;
  const passes = {
    ">": (value: number) => value > low,
    ">=": (value: number) => value >= low,
    "<": (value: number) => value < low,
    "<=": (value: number) => value <= low,
  }[operator] ?? ((value: number) => value >= low && value <= high);
  return (value) => typeof value === "number" && passes(value);
}
