import { newestFirst, type Started, TopN } from "./top_n.ts";
import { measureRun, type RunMeasure } from "./measures.ts";
import { type Pass, readExperiments } from "./read_experiments.ts";
import { copyRun, type Run, RunReader } from "./runs.ts";

/**
 * Selects some of an experiment's runs. A search cannot do that, because a run may be several
 * traces.
 */
export interface RunChoice {
  name: string;
  /** As in a histogram's bucket: from `from` up to, but without, `to`. */
  within?: { measure: RunMeasure; from: number; to: number };
  /** The last run of the page before. */
  after?: Started;
}

/** A page of the chosen runs, newest first, and how many there are on all pages and on later ones. */
export async function listRuns(
  pass: Pass,
  { name, within, after }: RunChoice,
  limit: number,
): Promise<{ runs: Run[]; total: number; older: number }> {
  const page = new TopN<Run>(limit, newestFirst);
  let [total, left] = [0, 0];
  const reader = new RunReader((run) => {
    if (within) {
      const value = measureRun(run, within.measure);
      if (value === null || value < within.from || value >= within.to) return;
    }
    total++;
    if (after && newestFirst(run, after) <= 0) return;
    left++;
    page.offer(run, copyRun);
  });
  await readExperiments(pass, [name], [reader]);
  return { runs: page.items, total, older: left - page.items.length };
}
