// What the experiments page and its API give.
import type { Summary } from "../trace/summary.ts";
import type { Experiment } from "./experiment.ts";
import type { Bucket } from "./histogram.ts";
import type { MeasureName } from "./measures.ts";
import type { TestChanges } from "./test_changes.ts";

export interface ExperimentList {
  experiments: (Experiment & { durations: Bucket[] })[];
  /** How many experiments there are in all. */
  total: number;
}

export interface ExperimentDetail extends Experiment {
  histograms: Record<MeasureName, Bucket[]>;
  /** Newest first. */
  latestRuns: Summary[];
}

export interface ExperimentComparison {
  /** One or two, with the same buckets. */
  experiments: ExperimentDetail[];
  tests: TestChanges | null;
}
