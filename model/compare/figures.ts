// The time, tokens and cost of two runs or two calls, and how they changed.
import type { Summary } from "../trace/summary.ts";

export type Figure = "durationMs" | "inputTokens" | "outputTokens" | "cost";

/** B's figure less A's, or `null` when either is unknown or partial. */
export type Changes = Record<Figure, number | null>;

/** A run's or a call's figures, with what a run's summary says of how complete they are. */
export type Figures =
  & Changes
  & Partial<Pick<Summary, "status" | "tokensPartial" | "costPartial" | "costUpperBound">>;

/** Whether a figure is only a lower bound. */
export function isPartial(figures: Figures, figure: Figure): boolean {
  if (figures.status === "running") return true;
  return figure !== "durationMs" &&
    (figure === "cost" ? figures.costPartial : figures.tokensPartial) === true;
}

export function changesBetween(a: Figures | null, b: Figures | null): Changes {
  const change = (figure: Figure): number | null => {
    const [from, to] = [a, b].map((side) => side && !isPartial(side, figure) ? side[figure] : null);
    // Twelve places are finer than any price, and coarser than the error of the subtraction.
    return from === null || to === null ? null : Number((to - from).toFixed(12));
  };
  return {
    durationMs: change("durationMs"),
    inputTokens: change("inputTokens"),
    outputTokens: change("outputTokens"),
    cost: change("cost"),
  };
}
