import { nameTerm } from "../search/query.ts";

/** The search for an experiment's traces that also pass these terms. */
export function queryFor(name: string, ...terms: string[]): string {
  return [nameTerm("experiment", name), ...terms].join(" ");
}

/** How to search by something that is measured. */
export interface Measure {
  filter: string;
  unit: string;
  /** The terms that leave the traces on which it is measured. */
  scope: string[];
}

export const MEASURES = {
  duration: { filter: "duration", unit: "ms", scope: ["is:run", "-status:running"] },
  tokens: { filter: "tokens", unit: "", scope: ["is:run"] },
  cost: { filter: "cost", unit: "", scope: ["is:run"] },
  score: { filter: "score", unit: "", scope: [] },
} satisfies Record<string, Measure>;

export type MeasureName = keyof typeof MEASURES;
