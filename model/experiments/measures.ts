import { nameTerm } from "../search/terms.ts";
import { hasEnded, type Run } from "./runs.ts";

/** The search for an experiment's traces that also pass these terms. */
export function queryFor(name: string, ...terms: string[]): string {
  return [nameTerm("experiment", name), ...terms].join(" ");
}

/** How to search by something that is measured. */
export interface Measure {
  filter: string;
  unit: string;
  /** The search terms that select the traces on which it is measured. */
  scope: string[];
}

const ENDED = ["is:run", "-status:running,paused"];

export const MEASURES = {
  duration: { filter: "duration", unit: "ms", scope: ENDED },
  tokens: { filter: "tokens", unit: "", scope: [...ENDED, "-partial:tokens"] },
  cost: { filter: "cost", unit: "", scope: [...ENDED, "-partial:cost"] },
  score: { filter: "eval.score", unit: "", scope: [] },
} satisfies Record<string, Measure>;

export type MeasureName = keyof typeof MEASURES;

export const RUN_MEASURES = ["duration", "tokens", "cost"] as const;

export type RunMeasure = typeof RUN_MEASURES[number];

/** An amount of a run, or null unless it is final and wholly known. */
export function measureRun(run: Run, measure: RunMeasure): number | null {
  if (!hasEnded(run)) return null;
  if (measure === "duration") return run.durationMs;
  if (measure === "tokens") return run.tokensPartial ? null : run.tokens;
  return run.costPartial ? null : run.cost;
}
