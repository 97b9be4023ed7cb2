import { isOverall } from "../scores/span_scores.ts";
import type { Listing } from "../search/listing.ts";
import { scoreOf } from "../search/score.ts";
import { Pacer } from "../span/pacer.ts";
import { compare } from "../text/compact.ts";
import { type CommonError, ErrorReader } from "./common_errors.ts";
import type { EvaluationTotals, Experiment, Total } from "./experiment.ts";
import { newestFirst, TopN } from "./top_n.ts";
import { Mean, ratio, tidy } from "./statistics/mean.ts";
import {
  type MeasureName,
  measureRun,
  queryFor,
  RUN_MEASURES,
  type RunMeasure,
} from "./measures.ts";
import { type Pass, type Reader, readExperiments } from "./read_experiments.ts";
import { copyRun, hasEnded, type Run, RunReader } from "./runs.ts";
import { rankOfP95, type Share } from "./statistics/significance.ts";
import { Distribution } from "./statistics/distribution.ts";

const LATEST_RUNS = 60;

export interface TallyOptions {
  /** These read the same traces, in the same passes. */
  others?: readonly Reader[];
  /** The measures of runs to keep the spread of, at 8 bytes a run each. By default, all. */
  measures?: readonly RunMeasure[];
}

/** Adds up those of the named experiments that have a trace. */
export async function tallyExperiments(
  pass: Pass,
  names: readonly string[],
  { others = [], measures }: TallyOptions = {},
): Promise<Tally[]> {
  const tallies = names.map((name) => new Tally(name, measures));
  const traces: Reader = {
    isDone: true,
    add: (trace, place) => tallies[place].addTrace(trace),
    endPass(): void {},
  };
  const runs = new RunReader((run, place) => tallies[place].addRun(run));
  const errors = new ErrorReader();
  await readExperiments(pass, names, [traces, runs, errors, ...others]);
  tallies.forEach((tally, place) => tally.errors = errors.describe(place));
  const pacer = new Pacer();
  for (const spread of tallies.flatMap(({ spreads }) => Object.values(spreads))) {
    spread.sort();
    if (pacer.isDue(true)) await pacer.rest();
  }
  return tallies.filter(({ isEmpty }) => !isEmpty);
}

/**
 * A sum of tokens or dollars. An unknown amount counts as zero, and makes the sum a lower bound.
 */
class Amount {
  readonly ended = new Mean();
  isUpperBound = false;
  #total: number | null = null;
  #isKnownOfEnded = false;
  #partialRuns = 0;

  add(amount: number | null, isPartial: boolean, isFinal: boolean): void {
    if (isPartial) this.#partialRuns++;
    if (isFinal) this.ended.add(amount ?? 0);
    if (amount === null) return;
    this.#total = (this.#total ?? 0) + amount;
    this.#isKnownOfEnded ||= isFinal;
  }

  describe(): Total {
    return {
      total: this.#total && tidy(this.#total),
      perRun: this.#isKnownOfEnded ? this.ended.value : null,
      partialRuns: this.#partialRuns,
      ...this.isUpperBound && { isUpperBound: true },
    };
  }
}

/** What one experiment adds up to. It keeps a few numbers of each run, and no object. */
export class Tally {
  readonly spreads: Record<MeasureName, Distribution> = {
    duration: new Distribution(),
    tokens: new Distribution(),
    cost: new Distribution(),
    score: new Distribution(),
  };
  readonly latestRuns = new TopN<Run>(LATEST_RUNS, newestFirst);
  readonly failures: Share = { part: 0, whole: 0 };
  readonly passes: Share = { part: 0, whole: 0 };
  readonly tokens = new Amount();
  readonly cost = new Amount();
  readonly score = new Mean();
  readonly scorers = new Map<string, Mean>();
  errors: CommonError[] = [];
  readonly #counts = { runs: 0, running: 0, paused: 0, resumed: 0 };
  readonly #outputTokens = new Amount();
  #evaluations = 0;
  #firstStart = Infinity;
  #lastStart = -Infinity;

  constructor(
    readonly name: string,
    private readonly measures: readonly RunMeasure[] = RUN_MEASURES,
  ) {}

  get isEmpty(): boolean {
    return this.#firstStart > this.#lastStart;
  }

  addTrace(trace: Listing): void {
    const { startMs, evaluation, scores } = trace;
    this.#firstStart = Math.min(this.#firstStart, startMs);
    this.#lastStart = Math.max(this.#lastStart, startMs);
    if (evaluation === null && scores.length === 0) return;
    const passed = evaluation?.passed;
    this.#evaluations++;
    if (passed !== undefined) count(this.passes, passed);
    const score = scoreOf(trace);
    if (score !== undefined) {
      this.score.add(score);
      this.spreads.score.add(score, passed === false);
    }
    for (const [name, value] of scores) {
      if (value === null || isOverall(name, evaluation)) continue;
      if (!this.scorers.has(name)) this.scorers.set(name, new Mean());
      this.scorers.get(name)!.add(value);
    }
  }

  addRun(run: Run): void {
    const { status } = run;
    const isFinal = hasEnded(run);
    this.#counts.runs++;
    if (run.pauses) this.#counts.resumed++;
    if (status === "running" || status === "paused") this.#counts[status]++;
    else count(this.failures, status === "failed");
    for (const measure of this.measures) {
      const value = measureRun(run, measure);
      if (value !== null) this.spreads[measure].add(value, status === "failed");
    }
    this.tokens.add(run.tokens, run.tokensPartial, isFinal);
    this.#outputTokens.add(run.outputTokens, false, isFinal);
    this.cost.add(run.cost, run.costPartial, isFinal);
    if (run.costUpperBound) this.cost.isUpperBound = true;
    this.latestRuns.offer(run, copyRun);
  }

  describe(): Experiment {
    const { duration } = this.spreads;
    const middle = (duration.size - 1) / 2;
    const tokens = this.tokens.describe();
    const output = this.#outputTokens.describe().total;
    return {
      name: this.name,
      query: queryFor(this.name, "is:run"),
      ...this.#counts,
      failures: this.failures.part,
      failureRate: ratio(this.failures.part, this.failures.whole),
      firstStart: new Date(this.#firstStart).toISOString(),
      lastStart: new Date(this.#lastStart).toISOString(),
      medianMs: middle < 0
        ? null
        : (duration.at(Math.floor(middle))! + duration.at(Math.ceil(middle))!) / 2,
      p95Ms: duration.at(rankOfP95(duration.size)) ?? null,
      tokens: { ...tokens, input: tokens.total && tokens.total - (output ?? 0), output },
      cost: this.cost.describe(),
      evaluation: this.#describeEvaluations(),
      errors: this.errors,
    };
  }

  #describeEvaluations(): EvaluationTotals | null {
    if (this.#evaluations === 0) return null;
    const { part: passed, whole } = this.passes;
    const scorers = Array.from(
      this.scorers,
      ([name, { value, count }]) => ({ name, score: value!, count }),
    );
    return {
      count: this.#evaluations,
      passed,
      failed: whole - passed,
      passRate: ratio(passed, whole),
      score: this.score.value,
      scorers: scorers.sort((a, b) => compare(a.name, b.name)),
    };
  }
}

function count(share: Share, isPart: boolean): void {
  share.whole++;
  if (isPart) share.part++;
}
