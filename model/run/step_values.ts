import type { Value } from "../reading/read_span.ts";
import type { Status } from "../trace/summary.ts";
import type { Step } from "./steps.ts";

/** What this file needs of a run. */
interface Stepped {
  steps: readonly Step[];
  live: boolean;
  status: Status;
}

/** JSON text as a rule. What was not recorded is `null`. */
export interface StepValues {
  /** What the node returned, or the output of a call in an inferred graph. */
  update: Value | null;
  /** The state that the node read, or the input of a call in an inferred graph. */
  before: Value | null;
  /** The state that the step changed, where `before` has a Send's payload laid over it. */
  shared?: Value;
  after: Value | null;
}

/** Where a run's values are, by the index of a step. */
export interface ValueSource {
  update(index: number): Value | null;
  before(index: number): Value | null;
  shared?(index: number): Value | null;
  /** Absent when the steps share no state. */
  finalState?(): Value | null;
}

/** Kept beside the runs, so that a run is plain data that can be sent as JSON. */
const sources = new WeakMap<Stepped, ValueSource>();

export function withValues<Run extends Stepped>(run: Run, source: ValueSource): Run {
  sources.set(run, source);
  return run;
}

/**
 * The update of a step and the state around it. `run` is the very object that `findRun` or
 * `inferRun` returned, and `index` counts from 0.
 *
 * @example
 * const { update, before, after } = stepValues(run, run.steps.length - 1);
 */
export function stepValues(run: Stepped, index: number): StepValues {
  const source = sources.get(run);
  if (!source) throw new TypeError("Cannot read a step's values: the run is a copy");
  const step = run.steps[index];
  if (!step) throw new RangeError(`Cannot read step ${index}: the run has ${run.steps.length}`);
  let after: Value | null = null;
  if (step.status === "completed" && source.finalState) {
    let next = index;
    while (run.steps[next]?.group === step.group) next++;
    if (next < run.steps.length) after = source.shared?.(next) ?? source.before(next);
    else if (!run.live) after = source.finalState();
  }
  const shared = source.shared?.(index);
  const values = { update: source.update(index), before: source.before(index), after };
  return shared ? { ...values, shared } : values;
}
