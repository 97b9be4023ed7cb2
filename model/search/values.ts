// Readers for the values of filters. Each gives `undefined` for a value that it cannot read.
import { foldLine } from "./fold.ts";

export type Test<Value> = (value: Value | null | undefined) => boolean;

const REMEMBERED_NAMES = 500;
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
const NUMBER = String.raw`(\d+(?:\.\d+)?|\.\d+)`;
const DURATION = new RegExp(`^${NUMBER}(${Object.keys(UNIT_MS).join("|")})$`);
const COUNT = new RegExp(`^${NUMBER}([km]?)$`);
const AMOUNT = new RegExp(`^-?${NUMBER}$`);
const DATE = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|utc|[+-]\d\d:\d\d)?)?$/;

/** Without the error of binary fractions, by which 1.1 × 1,000 is more than 1,100. */
function scale(digits: string, factor: number): number {
  return Number((Number(digits) * factor).toPrecision(15));
}

/** Milliseconds, from `250ms` or `1.5s`. */
export function readDuration(text: string): number | undefined {
  const [, digits, unit] = DURATION.exec(text) ?? [];
  return digits ? scale(digits, UNIT_MS[unit]) : undefined;
}

/** From `1200`, `1,200` or `1.2k`. */
export function readCount(text: string): number | undefined {
  const [, digits, unit] = COUNT.exec(text.replace(/(?<=\d),(?=\d{3}\b)/g, "")) ?? [];
  return digits ? scale(digits, unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1) : undefined;
}

export function readNumber(text: string): number | undefined {
  return AMOUNT.test(text) ? Number(text) : undefined;
}

export function readDollars(text: string): number | undefined {
  return readNumber(text.replace(/^\$/, ""));
}

/** Milliseconds since the epoch, from a date or time (UTC unless it names a zone) or an age. */
export function readTime(text: string, now: number): number | undefined {
  const age = readDuration(text);
  if (age !== undefined) return now - age;
  const [, day, time = "00:00", zone = "z"] = DATE.exec(text) ?? [];
  const moment = Date.parse(`${day}T${time}${/^[+-]/.test(zone) ? zone : "Z"}`);
  // The parser takes 30 February for a day in March.
  return Number.isNaN(moment) || !new Date(day).toISOString().startsWith(day) ? undefined : moment;
}

/** From `>5`, `>=5`, `<5`, `<=5`, `5` or `1..5`. An unknown value passes none of them. */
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

/** A whole name in any case, where `*` stands for any text. After `=`, the name to the letter. */
export function readName(text: string): Test<string> {
  if (text.startsWith("=")) return (name) => name === text.slice(1);
  const [first, ...rest] = foldLine(text).split("*");
  const last = rest.pop();
  const matches = (name: string): boolean => {
    if (last === undefined) return name === first;
    if (!name.startsWith(first)) return false;
    let at = first.length;
    for (const piece of rest) {
      if ((at = name.indexOf(piece, at)) < 0) return false;
      at += piece.length;
    }
    return name.length - last.length >= at && name.endsWith(last);
  };
  // Most names come up again and again.
  const answers = new Map<string, boolean>();
  return (name) => {
    if (typeof name !== "string") return false;
    let answer = answers.get(name);
    if (answer === undefined) {
      answer = matches(foldLine(name));
      if (answers.size < REMEMBERED_NAMES) answers.set(name, answer);
    }
    return answer;
  };
}

/** Like {@link readName}, for any part of a text. */
export function readPart(text: string): Test<string> {
  return readName(text.startsWith("=") ? text : `*${text}*`);
}
