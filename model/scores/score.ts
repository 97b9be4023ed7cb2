/** One judgement of a trace, whether a note, a vote, an `eval.*` attribute or an event gave it. */
export interface Score {
  name: string;
  /** True is 1, and false is 0. */
  value: number | null;
  /** A verdict in words, such as `fail`. */
  label: string | null;
}

/** The names of the scores that `eval.score` and `eval.passed` give. */
export const OVERALL_SCORE = "eval", PASSED_SCORE = "passed";

const digits = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 2,
  roundingPriority: "morePrecision",
});

/** As in `1`, `0.83` or `0.004`. A label stays as it is, and only a whole number reads as one. */
export function formatScore(score: number | string): string {
  if (typeof score === "string") return score;
  const text = digits.format(score);
  return Number.isInteger(score) || text.includes(".") ? text : `≈${text}`;
}
