import { evaluationResults } from "../conventions/gen_ai_events.ts";
import type { Evaluation } from "../conventions/nooa.ts";
import type { Span } from "../span/span.ts";
import { OVERALL_SCORE, PASSED_SCORE, type Score } from "./score.ts";

/** Whether a score of this name restates the verdict as a whole, and is not that of a scorer. */
export function isOverall(name: string, evaluation: Evaluation | null): boolean {
  if (!evaluation || (name !== OVERALL_SCORE && name !== PASSED_SCORE)) return false;
  const { passed, score, weightedScore, scorers = [] } = evaluation;
  const stated = name === PASSED_SCORE ? passed : score ?? weightedScore;
  return stated !== undefined && !scorers.some(([scorer]) => scorer === name);
}

/** The scores in a span's `eval.*` attributes, which `evaluation` was read from, and its events. */
export function spanScores(span: Span, evaluation: Evaluation | undefined): Score[] {
  const scores: Score[] = evaluationResults(span)
    .map(({ name, score, label }) => ({ name, value: score, label }));
  if (evaluation === undefined) return scores;
  const { passed, weightedScore, score = weightedScore, scorers = [] } = evaluation;
  const stated = new Map<string, number | undefined>([
    [OVERALL_SCORE, score],
    [PASSED_SCORE, passed === undefined ? undefined : Number(passed)],
    ...scorers,
  ]);
  for (const [name, value] of stated) {
    if (value !== undefined) scores.push({ name, value, label: null });
  }
  return scores;
}
