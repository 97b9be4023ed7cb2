// What a filter is, and the kinds that several filters share.
import type { Test } from "./comparisons.ts";
import { foldCase } from "./fold.ts";
import type { Listing } from "./listing.ts";
import { readName, readTime } from "./values.ts";

export type Condition = (trace: Listing) => boolean;

export type TextPart = "prompt" | "answer" | "result";

export interface Filter {
  name: string;
  alias?: string;
  group: "Content" | "Run" | "Time and size" | "Review";
  example: string;
  /** What the example finds. */
  meaning: string;
  /** Completes "`name:` takes …". */
  takes: string;
  /** The colon may be left out before `<` and `>`. */
  compares?: true;
  readsNotes?: true;
  /** It reads a field that is stored apart from the figures. */
  readsTexts?: true;
  readsPauses?: true;
  /** For a field that plain words match too: the folded texts that it must have for this value. */
  words?(value: string): string[];
  /** The earliest start, in milliseconds since the epoch, that a match for this value can have. */
  since?(value: string, now: number): number | undefined;
  /** What a search inside the spans is limited to. */
  part?: TextPart;
  /** Gives `undefined` for a bad value. Absent for `text:`, which a listing cannot answer. */
  read?(value: string, now: number): Condition | undefined;
}

export const A_NAME = "a name, in which * stands for any text";
const A_TIME =
  "a date such as 2026-01-15, a time such as 2026-01-15T09:30 (UTC), or an age such as 2h";

type Reading = Pick<Filter, "takes" | "read" | "compares">;

export function named(field: "service" | "experiment" | "batch"): Reading {
  return {
    takes: A_NAME,
    read: (value) => when(readName(value), (test, trace) => test(trace[field])),
  };
}

export function oneOf<Choice extends string>(
  choices: readonly Choice[],
  choiceOf: (trace: Listing) => Choice | undefined,
): Reading {
  return {
    takes: `${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`,
    read(value) {
      const chosen = foldCase(value).split(",") as Choice[];
      if (!chosen.every((choice) => choices.includes(choice))) return undefined;
      return (trace) => chosen.includes(choiceOf(trace)!);
    },
  };
}

export function when<Value>(
  test: Test<Value> | undefined,
  passes: (test: Test<Value>, trace: Listing) => boolean,
): Condition | undefined {
  return test && ((trace) => passes(test, trace));
}

export function started(passes: (start: number, time: number) => boolean): Reading {
  return {
    takes: A_TIME,
    read(value, now) {
      const time = readTime(foldCase(value), now);
      return time === undefined ? undefined : (trace) => passes(trace.startMs, time);
    },
  };
}
