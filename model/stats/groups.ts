// Adds up runs, or their calls, in groups. Adding a run's row and merging the rollup of its page
// give the same result.
import { NO_SCORES, scoresOf, type TraceScore } from "../scores/trace_scores.ts";
import { lacksCost, lacksTokens, type Spend } from "../trace/spend.ts";
import type { TraceRecord } from "../trace/summary.ts";
import { Adder, type Totals } from "../trace/totals.ts";
import type { Dimension } from "./dimensions.ts";

/** Names beyond these limits are left out entirely, so the figures of the others stay exact. */
export const MAX_GROUPS = 20_000, MAX_SCORE_NAMES = 64;

/** What groups need of a run. It is read from the row once, however many groups the run is in. */
export class RunFacts implements Spend {
  /** Tells one run from the next, since one object is reused for all of them. */
  serial = 0;
  startMs = 0;
  hasFailed = false;
  /** Null until it has ended. */
  durationMs: number | null = null;
  modelCalls = 0;
  inputTokens: number | null = null;
  outputTokens: number | null = null;
  cost: number | null = null;
  tokensPartial = false;
  costPartial = false;
  costUpperBound = false;
  scores: readonly TraceScore[] = NO_SCORES;

  of(run: TraceRecord, startMs: number): this {
    const { status } = run;
    this.serial++;
    this.startMs = startMs;
    this.hasFailed = status === "failed";
    this.durationMs = status === "running" ? null : run.durationMs;
    this.modelCalls = run.modelCalls;
    this.inputTokens = run.inputTokens;
    this.outputTokens = run.outputTokens;
    this.cost = run.cost;
    this.tokensPartial = run.tokensPartial;
    this.costPartial = run.costPartial;
    this.costUpperBound = run.costUpperBound ?? false;
    this.scores = scoresOf(run);
    return this;
  }
}

type ScoreSum = [name: string, count: number, sum: number];

/** The form in which a rollup stores a group. */
export interface GroupTotals extends Totals {
  runs: number;
  firstMs: number;
  lastMs: number;
  scores: ScoreSum[];
}

/** The names of the scores that a tally counts, up to their limit. */
export class ScoreNames {
  isCut = false;
  readonly #names = new Set<string>();

  admits(name: string): boolean {
    if (this.#names.size < MAX_SCORE_NAMES) this.#names.add(name);
    const isKnown = this.#names.has(name);
    this.isCut ||= !isKnown;
    return isKnown;
  }
}

export class Group extends Adder {
  /** The runs that it counts, or whose calls it counts, and when the first and the last began. */
  runs = 0;
  firstMs = Infinity;
  lastMs = -Infinity;
  scores: Map<string, ScoreSum> | undefined;
  #lastSerial = 0;

  constructor(private readonly scoreNames: ScoreNames) {
    super();
  }

  addRun(run: RunFacts): void {
    this.addOne(run.hasFailed, run.durationMs);
    this.addSpend(run, lacksTokens(run), lacksCost(run));
    this.#countRun(run);
  }

  addCalls(calls: Totals, run: RunFacts): void {
    this.addTotals(calls);
    if (this.#lastSerial !== run.serial) this.#countRun(run);
  }

  merge(other: GroupTotals): void {
    this.addTotals(other);
    this.runs += other.runs;
    this.firstMs = Math.min(this.firstMs, other.firstMs);
    this.lastMs = Math.max(this.lastMs, other.lastMs);
    for (const [name, count, sum] of other.scores) this.#addScore(name, count, sum);
  }

  override totals(name: string | null): GroupTotals {
    const { runs, firstMs, lastMs } = this;
    const scores = [...this.scores?.values() ?? []];
    return { ...super.totals(name), runs, firstMs, lastMs, scores };
  }

  #countRun({ serial, startMs, scores }: RunFacts): void {
    this.#lastSerial = serial;
    this.runs++;
    if (startMs < this.firstMs) this.firstMs = startMs;
    if (startMs > this.lastMs) this.lastMs = startMs;
    if (scores.length === 0) return;
    for (const [name, value] of scores) if (value !== null) this.#addScore(name, 1, value);
  }

  #addScore(name: string, count: number, sum: number): void {
    const known = this.scores?.get(name);
    if (known) {
      known[1] += count;
      known[2] += sum;
    } else if (this.scoreNames.admits(name)) {
      (this.scores ??= new Map()).set(name, [name, count, sum]);
    }
  }
}

/**
 * Keeps a group for each value of a dimension. The key `null` is for runs or calls without a value.
 */
export class Breakdown {
  readonly groups: Map<string | null, Group> = new Map();
  /** How many runs may have more values than their rows keep. */
  cutRuns = 0;
  /** Some values were left out, because there were already `MAX_GROUPS`. */
  isFull = false;

  /** With `onlyNamed`, runs without a value are in no group. */
  constructor(
    readonly dimension: Dimension,
    private readonly scoreNames: ScoreNames,
    private readonly onlyNamed = false,
  ) {}

  add(record: TraceRecord, run: RunFacts, now: number): void {
    const { dimension } = this;
    if (dimension.isCut?.(record)) this.cutRuns++;
    if (dimension.calls) {
      for (const calls of dimension.calls(record)) this.#groupOf(calls.name)?.addCalls(calls, run);
      return;
    }
    const values = dimension.values(record, now);
    if (values.length === 0 && !this.onlyNamed) this.#groupOf(null)!.addRun(run);
    for (const value of values) this.#groupOf(value)?.addRun(run);
  }

  merge(list: readonly GroupTotals[]): void {
    for (const totals of list) {
      if (totals.name !== null || !this.onlyNamed) this.#groupOf(totals.name)?.merge(totals);
    }
  }

  #groupOf(key: string | null): Group | undefined {
    let group = this.groups.get(key);
    if (group) return group;
    if (key !== null && this.groups.size >= MAX_GROUPS) return void (this.isFull = true);
    this.groups.set(key, group = new Group(this.scoreNames));
    return group;
  }
}
