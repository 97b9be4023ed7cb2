// What the experiments page and its API give.
import type { Summary } from "../trace/summary.ts";
import type { Changes } from "./changes.ts";
import type { Experiment } from "./experiment.ts";
import type { Bucket } from "./histogram.ts";
import type { MeasureName } from "./measures.ts";
import type { TestChanges } from "./test_changes.ts";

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

export interface RunList {
  runs: RunSummary[];
  /** How many runs there are on all pages. */
  total: number;
  cursor: string | null;
}
