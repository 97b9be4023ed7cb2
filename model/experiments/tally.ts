import type { Listing } from "../search/listing.ts";
import { scoreOf } from "../search/score.ts";
import { compare } from "../text/compact.ts";
import { commonestFirst, type ErrorKind } from "./common_errors.ts";
import type { EvaluationTotals, Experiment, Total } from "./experiment.ts";
import { FirstFew, newestFirst, type Started, startOf } from "./first_few.ts";
import { type MeasureName, queryFor } from "./measures.ts";
import { Spread } from "./spread.ts";

const ERRORS = 5;
const LATEST_RUNS = 60;

class Sum {
  total = 0;
  count = 0;

  add(value: number): void {
    this.total += value;
    this.count++;
  }

  get mean(): number | null {
    return ratio(this.total, this.count);
  }
}

/** Tokens or dollars, which a run may know only in part. */
class Spend {
  readonly #known = new Sum();
  readonly #whole = new Sum();
  #partialRuns = 0;

  add(amount: number | null, isPartial: boolean, hasEnded: boolean): void {
    if (isPartial) this.#partialRuns++;
    if (amount === null) return;
    this.#known.add(amount);
    if (hasEnded && !isPartial) this.#whole.add(amount);
  }

  describe(): Total {
    const total = this.#known.count ? tidy(this.#known.total) : null;
    return { total, perRun: this.#whole.mean, partialRuns: this.#partialRuns };
  }
}

/** Adds up one experiment, a trace at a time. A verdict counts as an evaluation and not as a run. */
export class Tally {
  readonly name: string;
  readonly spreads: Record<MeasureName, Spread> = {
    duration: new Spread(),
    tokens: new Spread(),
    cost: new Spread(),
    score: new Spread(),
  };
  readonly latestRuns = new FirstFew<Started>(LATEST_RUNS, newestFirst);
  readonly errors = new FirstFew<ErrorKind>(ERRORS, commonestFirst);
  readonly #counts = { runs: 0, failures: 0, running: 0 };
  readonly #verdicts = { count: 0, passed: 0, failed: 0 };
  readonly #tokens = new Spend();
  readonly #output = new Spend();
  readonly #cost = new Spend();
  readonly #score = new Sum();
  readonly #scorers = new Map<string, Sum>();
  #firstStart = Infinity;
  #lastStart = -Infinity;

  constructor(name: string) {
    this.name = name;
  }

  add(trace: Listing): void {
    this.#firstStart = Math.min(this.#firstStart, trace.startMs);
    this.#lastStart = Math.max(this.#lastStart, trace.startMs);
    if (trace.evaluation) this.#addEvaluation(trace);
    if (!trace.isVerdict) this.#addRun(trace);
  }

  #addRun(run: Listing): void {
    const { status, tokens, cost } = run;
    const [failed, hasEnded] = [status === "failed", status !== "running"];
    this.#counts.runs++;
    if (failed) this.#counts.failures++;
    if (hasEnded) this.spreads.duration.add(run.durationMs, failed);
    else this.#counts.running++;
    if (tokens !== null) this.spreads.tokens.add(tokens, failed);
    if (cost !== null) this.spreads.cost.add(cost, failed);
    this.#tokens.add(tokens, run.tokensPartial, hasEnded);
    this.#output.add(run.outputTokens, false, hasEnded);
    this.#cost.add(cost, run.costPartial, hasEnded);
    this.latestRuns.offer(run, startOf);
  }

  #addEvaluation(trace: Listing): void {
    const { passed, scorers = [] } = trace.evaluation!;
    this.#verdicts.count++;
    if (passed !== undefined) this.#verdicts[passed ? "passed" : "failed"]++;
    const score = scoreOf(trace);
    if (score !== undefined) {
      this.#score.add(score);
      this.spreads.score.add(score, passed === false);
    }
    for (const [name, score] of scorers) {
      if (!this.#scorers.has(name)) this.#scorers.set(name, new Sum());
      this.#scorers.get(name)!.add(score);
    }
  }

  get isEmpty(): boolean {
    return this.#firstStart > this.#lastStart;
  }

  describe(): Experiment {
    const { duration } = this.spreads;
    const middle = (duration.size - 1) / 2;
    const tokens = this.#tokens.describe();
    const output = this.#output.describe().total;
    return {
      name: this.name,
      query: queryFor(this.name, "is:run"),
      ...this.#counts,
      failureRate: ratio(this.#counts.failures, duration.size),
      firstStart: new Date(this.#firstStart).toISOString(),
      lastStart: new Date(this.#lastStart).toISOString(),
      medianMs: middle < 0
        ? null
        : (duration.at(Math.floor(middle))! + duration.at(Math.ceil(middle))!) / 2,
      p95Ms: duration.at(Math.ceil(duration.size * 95 / 100) - 1) ?? null,
      tokens: { ...tokens, input: tokens.total && tokens.total - (output ?? 0), output },
      cost: this.#cost.describe(),
      evaluation: this.#describeEvaluations(),
      errors: this.errors.items.map((kind) => kind.describe()),
    };
  }

  #describeEvaluations(): EvaluationTotals | null {
    const { count, passed, failed } = this.#verdicts;
    if (count === 0) return null;
    const scorers = Array.from(
      this.#scorers,
      ([name, { mean, count }]) => ({ name, score: mean!, count }),
    );
    return {
      ...this.#verdicts,
      passRate: ratio(passed, passed + failed),
      score: this.#score.mean,
      scorers: scorers.sort((a, b) => compare(a.name, b.name)),
    };
  }
}

function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : tidy(part / whole);
}

/** Without the noise that adding binary fractions leaves. */
function tidy(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(12));
}
