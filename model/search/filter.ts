// The definition of a search filter, and the parts that several filters share.
import type { Test } from "./comparisons.ts";
import { foldCase } from "./fold.ts";
import type { Listing } from "./listing.ts";
import { readName, readTime } from "./values.ts";

export type Condition = (trace: Listing) => boolean;

export type TextPart = "prompt" | "answer" | "result";

export interface Filter {
  name: string;
  alias?: string;
  group: "Content" | "Run" | "What it did" | "Time and size" | "Review";
  example: string;
  /** What the example finds. */
  meaning: string;
  /** Completes "`name:` takes …". */
  takes: string;
  /** The filter takes a comparison, so the colon may be left out before `<` and `>`. */
  compares?: true;
  readsNotes?: true;
  /** It reads a long field of the row, such as the notes' text. Those are loaded only on demand. */
  readsTexts?: true;
  /** It reads the metadata or what the trace did, which are also loaded only on demand. */
  readsDetails?: true;
  readsPauses?: true;
  /**
   * Returns folded texts that every match has in a field that plain words search, which lets a scan
   * skip pages.
   */
  words?(value: string): string[];
  /**
   * Returns the start times that a match can have. The first is included, and the second is not.
   */
  bounds?(value: string, now: number): [sinceMs: number, untilMs: number];
  /** For a name such as `meta.KEY`, returns the parts of the filter that depend on the key. */
  withKey?(key: string): Pick<Filter, "read" | "attribute">;
  /** The key of the attribute that a search inside the spans tests. */
  attribute?: string;
  /** The part of a span's text to which a text search is limited. */
  part?: TextPart;
  /**
   * Returns the condition for a value, or `undefined` if the value is bad. `text:` and `attr.` lack
   * this method, because they have to read the spans.
   */
  read?(value: string, now: number): Condition | undefined;
}

export const A_NAME = "a name, in which * stands for any text";
const A_TIME =
  "a date such as 2026-01-15, a time such as 2026-01-15T09:30 (UTC), or an age such as 2h";

type FilterBase = Pick<Filter, "takes" | "read" | "compares" | "bounds">;

export function named(
  field: "service" | "agent" | "user" | "experiment" | "batch" | "rerunOf",
): FilterBase {
  return {
    takes: A_NAME,
    read: (value) => when(readName(value), (test, trace) => test(trace[field])),
  };
}

export function oneOf<Choice extends string>(
  choices: readonly Choice[],
  choiceOf: (trace: Listing) => Choice | undefined,
): FilterBase {
  return {
    takes: `${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`,
    read(value) {
      const chosen = foldCase(value).split(",") as Choice[];
      if (!chosen.every((choice) => choices.includes(choice))) return undefined;
      return (trace) => chosen.includes(choiceOf(trace)!);
    },
  };
}

/**
 * Makes a condition from a value's test, or passes on the `undefined` that stands for a bad value.
 */
export function when<Value>(
  test: Test<Value> | undefined,
  passes: (test: Test<Value>, trace: Listing) => boolean,
): Condition | undefined {
  return test && ((trace) => passes(test, trace));
}

export function started(side: "after" | "before"): FilterBase {
  return {
    takes: A_TIME,
    read(value, now) {
      const time = readTime(foldCase(value), now);
      if (time === undefined) return undefined;
      return side === "after" ? ({ startMs }) => startMs >= time : ({ startMs }) => startMs < time;
    },
    bounds(value, now) {
      const time = readTime(foldCase(value), now)!;
      return side === "after" ? [time, Infinity] : [-Infinity, time];
    },
  };
}
