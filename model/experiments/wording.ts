import { formatScore } from "../scores/score.ts";
import { counted } from "../text/format.ts";
import type { PairedDifference } from "./attempts.ts";

const VERDICT_WORDS = { better: "better", worse: "worse", same: "same", unclear: "may be chance" };

export function signed(amount: number): string {
  return (amount > 0 ? "+" : amount < 0 ? "−" : "") + formatScore(Math.abs(amount));
}

export function verdictWord({ verdict }: PairedDifference): string {
  return VERDICT_WORDS[verdict];
}

/** As in `95% interval −0.38 to −0.02, 20 cases`. */
export function intervalText({ interval, cases }: PairedDifference): string {
  return interval
    ? `95% interval ${interval.map(signed).join(" to ")}, ${counted(cases, "case")}`
    : `${counted(cases, "case")}, too few for an interval`;
}
