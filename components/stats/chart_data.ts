import { MEASURES, scoreMeasure } from "../../model/stats/measures.ts";

export type Unit = keyof typeof MEASURES | "score";

export interface Series {
  name: string;
  /** The name of a design token. */
  color: string;
  values: (number | null)[];
  /** The indexes of the values that are lower bounds. */
  partial?: number[];
  /** Added to a bar's search, it finds the runs that this series counts. */
  term?: string;
}

export interface ChartData {
  title: string;
  type: "bar" | "line";
  unit: Unit;
  stepMs: number;
  /** For each bar, its start and its search. */
  bars: [start: string, q: string][];
  series: Series[];
}

export function formatterOf(unit: Unit): (value: number) => string {
  const { format } = unit === "score" ? scoreMeasure("") : MEASURES[unit];
  return (value) => format(value);
}

/** Bars of a day or more begin at midnight in UTC, so they are named by that date. */
export function isDaily(stepMs: number): boolean {
  return stepMs >= 86_400_000;
}
