import type { SpanSpend } from "../span/span.ts";
import { addAmounts, PICO } from "./spend.ts";
import { type Bins, Timings } from "./timings.ts";

/** The totals of some calls or runs. An amount that none of them states is `null`. */
export interface Totals extends SpanSpend {
  /** `null` stands for those that have no name, or whose names there was no room for. */
  name: string | null;
  count: number;
  /** How many of them failed. */
  errors: number;
  /** Of those whose time is known. */
  totalMs: number;
  bins: Bins;
  /** Some model call among them states no tokens, or has no known cost. */
  tokensPartial: boolean;
  costPartial: boolean;
}

export function namesOf(list: readonly Totals[]): string[] {
  const names = list.map(({ name }) => name);
  return names.every((name) => name !== null) ? names : names.filter((name) => name !== null);
}

/** Adds up calls, runs, or the totals of either. */
export class Adder {
  count = 0;
  errors = 0;
  readonly timings: Timings = new Timings();
  inputTokens: number | null = null;
  outputTokens: number | null = null;
  tokensPartial = false;
  costPartial = false;
  costUpperBound = false;
  #picoCost: number | null = null;

  get cost(): number | null {
    return this.#picoCost && this.#picoCost / PICO;
  }

  addOne(hasFailed: boolean, durationMs: number | null): void {
    this.count++;
    if (hasFailed) this.errors++;
    if (durationMs !== null) this.timings.add(durationMs);
  }

  addSpend(spend: SpanSpend, lacksTokens: boolean, lacksCost: boolean): void {
    const { inputTokens, outputTokens, cost } = spend;
    this.inputTokens = addAmounts(this.inputTokens, inputTokens);
    this.outputTokens = addAmounts(this.outputTokens, outputTokens);
    if (cost !== null) this.#picoCost = (this.#picoCost ?? 0) + Math.round(cost * PICO);
    this.tokensPartial ||= lacksTokens;
    this.costPartial ||= lacksCost;
    if (spend.costUpperBound) this.costUpperBound = true;
  }

  addTotals(totals: Totals): void {
    this.count += totals.count;
    this.errors += totals.errors;
    this.timings.merge(totals.bins, totals.totalMs);
    this.addSpend(totals, totals.tokensPartial, totals.costPartial);
  }

  totals(name: string | null): Totals {
    return {
      name,
      count: this.count,
      errors: this.errors,
      totalMs: this.timings.totalMs,
      bins: this.timings.bins(),
      inputTokens: this.inputTokens,
      outputTokens: this.outputTokens,
      cost: this.cost,
      tokensPartial: this.tokensPartial,
      costPartial: this.costPartial,
      costUpperBound: this.costUpperBound,
    };
  }
}
