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
  group: "Content" | "Run" | "What it did" | "Time and size" | "Review";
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
  /** It reads the metadata or what the trace did, which are stored apart from both. */
  readsDetails?: true;
  readsPauses?: true;
  /** For a field that plain words match too: the folded texts that it must have for this value. */
  words?(value: string): string[];
  /** The starts that a match for this value can have: from the first, up to but without the last. */
  bounds?(value: string, now: number): [sinceMs: number, untilMs: number];
  /** For a name such as `meta.KEY`: what the filter is with a key in the place of its last part. */
  withKey?(key: string): Pick<Filter, "read" | "attribute">;
  /** The key of the attribute that a search inside the spans tests. */
  attribute?: string;
  /** What a search inside the spans is limited to. */
  part?: TextPart;
  /** Gives `undefined` for a bad value. Absent for `text:` and `attr.`, which a listing cannot answer. */
  read?(value: string, now: number): Condition | undefined;
}

export const A_NAME = "a name, in which * stands for any text";
const A_TIME =
  "a date such as 2026-01-15, a time such as 2026-01-15T09:30 (UTC), or an age such as 2h";

type Reading = Pick<Filter, "takes" | "read" | "compares" | "bounds">;

export function named(field: "service" | "agent" | "user" | "experiment" | "batch"): Reading {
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

export function started(side: "after" | "before"): Reading {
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
