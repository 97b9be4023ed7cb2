// What the experiments page and its API give.
import type { Summary } from "../trace/summary.ts";
import type { CaseRow, CaseSide, CaseTable, TestChanges } from "./cases.ts";
import type { Changes } from "./changes.ts";
import type { Experiment } from "./experiment.ts";
import type { Bucket } from "./histogram.ts";
import type { MeasureName } from "./measures.ts";

export interface ExperimentList {
  experiments: (Experiment & { durations: Bucket[] })[];
  /** How many experiments there are in all. */
  total: number;
}

/** The summary of a run's last trace, with the input of its first and the amounts of them all. */
export interface RunSummary extends Summary {
  /** The traces before the last one, oldest first. */
  pauses: string[];
}

export interface ExperimentDetail extends Experiment {
  histograms: Record<MeasureName, Bucket[]>;
  /** Newest first. */
  latestRuns: RunSummary[];
}

export interface ExperimentComparison {
  /** One or two, with the same buckets. */
  experiments: ExperimentDetail[];
  changes: Changes | null;
  tests: TestChanges | null;
}

export interface ShownSide extends CaseSide {
  /** The start of what the run answered, or of why it failed. */
  output: string | null;
  error: string | null;
}

export interface ShownCase extends CaseRow {
  input: string | null;
  expected: string | null;
  sides: (ShownSide | null)[];
}

/** A page of cases. */
export interface Cases extends Omit<CaseTable, "next"> {
  cursor: string | null;
}

export interface ShownCases extends Cases {
  rows: ShownCase[];
}

export interface RunList {
  runs: RunSummary[];
  /** How many runs there are on all pages. */
  total: number;
  cursor: string | null;
}
