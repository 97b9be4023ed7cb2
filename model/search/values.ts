// Readers for the values of filters. Each gives `undefined` for a value that it cannot read.
import { NUMBER, readDuration, scale, type Test } from "./comparisons.ts";
import { foldLine } from "./fold.ts";

const REMEMBERED_NAMES = 500;
const COUNT = new RegExp(`^${NUMBER}([km]?)$`);
const AMOUNT = new RegExp(`^-?${NUMBER}$`);
const DATE = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|utc|[+-]\d\d:\d\d)?)?$/;

/** Reads `1200`, `1,200` or `1.2k`. */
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

/** Reads an age, a date or a time, as milliseconds since the epoch. The default zone is UTC. */
export function readTime(text: string, now: number): number | undefined {
  const age = readDuration(text);
  if (age !== undefined) return now - age;
  const [, day, time = "00:00", zone = "z"] = DATE.exec(text) ?? [];
  const moment = Date.parse(`${day}T${time}${/^[+-]/.test(zone) ? zone : "Z"}`);
  // `Date.parse` takes 30 February for a day in March, so the day is checked too.
  return Number.isNaN(moment) || !new Date(day).toISOString().startsWith(day) ? undefined : moment;
}

/**
 * Matches a whole name in any case, where `*` stands for any text. After `=`, the match is exact.
 */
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
  // Answers are cached, because most names occur in many traces.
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
