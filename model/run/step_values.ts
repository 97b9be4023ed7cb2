import type { Value } from "../reading/read_span.ts";
import type { Status } from "../trace/summary.ts";
import { isRecord, parseJson } from "../text/json.ts";
import type { Step } from "./steps.ts";

/** What this file needs of a run. */
interface Stepped {
  steps: readonly Step[];
  live: boolean;
  status: Status;
}

export interface NoChanges {
  reason: "unapplied" | "unrecorded";
  text: string;
}

const UNAPPLIED: NoChanges = {
  reason: "unapplied",
  text: "This update was not applied to the state: the run failed, paused or stopped first.",
};
const UNRECORDED: NoChanges = {
  reason: "unrecorded",
  text: "What this step changed is not known, because the whole state was not recorded around it.",
};

/** A step's values, which are usually JSON text. A value that was not recorded is `null`. */
export interface StepValues {
  /** What the node returned, or the output of a call in an inferred graph. */
  update: Value | null;
  /** The state that the node read, or the input of a call in an inferred graph. */
  before: Value | null;
  /** The state that the step changed, where `before` has a Send's payload laid over it. */
  shared?: Value;
  after: Value | null;
  /** Why the states do not tell what the step changed. */
  noChanges?: NoChanges;
}

/** Where a run's values are, by the index of a step. */
export interface ValueSource {
  update(index: number): Value | null;
  before(index: number): Value | null;
  shared?(index: number): Value | null;
  /**
   * Whether a node's `before` is a Send's payload. It is present only if `before` is the node's
   * input and not the whole state.
   */
  isSent?(index: number): boolean;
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
  const values: StepValues = {
    update: source.update(index),
    before: source.before(index),
    after: null,
  };
  const shared = source.shared?.(index);
  if (shared) values.shared = shared;
  if (step.status !== "completed" || !source.finalState) return values;

  const [group, next] = [step.group, step.group + 1].map((number) =>
    run.steps.flatMap((other, at) => other.group === number ? at : [])
  );
  if (next.length === 0 && run.live) return values;
  const stateRead = (indexes: number[]): Value | null => {
    const at = indexes.find((at) => !source.isSent?.(at));
    return at === undefined ? null : source.shared?.(at) ?? source.before(at);
  };
  const before = stateRead([index, ...group]);
  const after = next.length > 0 ? stateRead(next) : source.finalState();
  if (next.length === 0 && run.status !== "completed") {
    const isUnchanged = run.status !== "paused" && after !== null && after.text === before?.text;
    const isCutShort = isUnfinished(group.map((at) => run.steps[at]));
    if (isCutShort || isUnchanged) return { ...values, after, noChanges: UNAPPLIED };
  }
  if (!source.isSent) return { ...values, after };
  const wholeAfter = lacksFields(after, before) ? null : after;
  if (!before || !wholeAfter) return { ...values, after: wholeAfter, noChanges: UNRECORDED };
  return { ...values, ...source.isSent(index) && { shared: before }, after };
}

/** A graph applies the updates of a superstep together, once all its nodes have completed. */
function isUnfinished(group: readonly Step[]): boolean {
  const retries = group.filter(({ attempt }) => attempt > 1).length;
  return group.filter(({ status }) => status !== "completed").length > retries;
}

/** A state never loses a field, but a node may be given only the fields that it asks for. */
function lacksFields(after: Value | null, before: Value | null): boolean {
  const [old, next] = [before, after].map((value) => value && parseJson(value.text));
  return isRecord(old) && isRecord(next) &&
    Object.keys(old).some((key) => !Object.hasOwn(next, key));
}
