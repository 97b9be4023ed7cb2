import { foldCase } from "../search/fold.ts";
import type { TraceRecord } from "../trace/summary.ts";
import { traitsOf } from "./traits.ts";
import type { Trait } from "./views.ts";

/** Enough of a question to tell what it is about. */
const QUESTION_LENGTH = 400;

interface Profile {
  traceId: string;
  words: Set<string>;
  traits: Set<string>;
}

function profileOf(run: TraceRecord): Profile {
  const words = foldCase(run.input?.slice(0, QUESTION_LENGTH) ?? "").match(/[\p{L}\p{N}]+/gu);
  return { traceId: run.traceId, words: new Set(words), traits: traitsOf(run) };
}

/** The Jaccard similarity: the share of all the items that are in both sets. */
function overlap(a: Set<string>, b: Set<string>): number {
  let shared = 0;
  for (const item of a) if (b.has(item)) shared++;
  return shared && shared / (a.size + b.size - shared);
}

/**
 * Finds the matching run and the other run that are most alike, above all in their question. If
 * possible, only the matching run has the trait, so that comparing the two shows its effect.
 */
export function nearestPair(
  matching: readonly TraceRecord[],
  others: readonly TraceRecord[],
  trait: Trait | undefined,
): { matching: string; other: string } | null {
  const pick = (runs: readonly TraceRecord[], hasTrait: boolean): Profile[] => {
    const all = runs.map(profileOf);
    const fitting = all.filter(({ traits }) =>
      trait && (traits.has(`${trait.dimension} ${trait.value}`) !== trait.isAbsent) === hasTrait
    );
    return fitting.length > 0 ? fitting : all;
  };
  const candidates = pick(others, false);
  let [best, pair]: [number, ReturnType<typeof nearestPair>] = [-1, null];
  for (const own of pick(matching, true)) {
    for (const other of candidates) {
      const likeness = 2 * overlap(own.words, other.words) + overlap(own.traits, other.traits);
      if (likeness > best) {
        [best, pair] = [likeness, { matching: own.traceId, other: other.traceId }];
      }
    }
  }
  return pair;
}
