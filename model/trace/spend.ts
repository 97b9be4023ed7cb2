import type { SpanSpend } from "../span/span.ts";

/** What some model calls add up to. An amount that none of them states is `null`. */
export interface Spend extends SpanSpend {
  modelCalls: number;
  /** Some model calls state no tokens, so the totals are lower bounds. */
  tokensPartial: boolean;
  /** Some model calls have no known cost, so the total is a lower bound. */
  costPartial: boolean;
}

/** Costs are added as whole numbers of these fractions of a dollar, to avoid rounding errors. */
export const PICO = 1e12;

export const NO_SPEND: SpanSpend = { inputTokens: 0, outputTokens: 0, cost: 0 };
export const UNKNOWN_SPEND: SpanSpend = { inputTokens: null, outputTokens: null, cost: null };

/**
 * Adds up calls, or runs. One whose amount is not wholly known makes the total partial.
 *
 * @example
 * const { cost, costPartial } = addUp(runsOfThread);
 */
export function addUp(parts: readonly Spend[]): Spend {
  let inputTokens: number | null = null, outputTokens: number | null = null;
  let cost: number | null = null;
  let modelCalls = 0;
  for (const part of parts) {
    modelCalls += part.modelCalls;
    inputTokens = addAmounts(inputTokens, part.inputTokens);
    outputTokens = addAmounts(outputTokens, part.outputTokens);
    if (part.cost !== null) cost = (cost ?? 0) + Math.round(part.cost * PICO);
  }
  const total: Spend = {
    modelCalls,
    inputTokens,
    outputTokens,
    tokensPartial: (inputTokens ?? outputTokens) !== null && parts.some(lacksTokens),
    cost: cost && cost / PICO,
    costPartial: cost !== null && parts.some(lacksCost),
  };
  if (parts.some(({ costUpperBound }) => costUpperBound)) total.costUpperBound = true;
  return total;
}

/** Some or all of the model calls state no tokens. */
export function lacksTokens(spend: Spend): boolean {
  return spend.tokensPartial || (spend.modelCalls > 0 && totalTokens(spend) === null);
}

/** Some or all of the model calls have no known cost. */
export function lacksCost(spend: Spend): boolean {
  return spend.costPartial || (spend.cost === null && (totalTokens(spend) ?? spend.modelCalls) > 0);
}

export function totalTokens({ inputTokens, outputTokens }: Omit<SpanSpend, "cost">): number | null {
  return addAmounts(inputTokens, outputTokens);
}

export function addAmounts(a: number | null, b: number | null): number | null {
  return a === null || b === null ? a ?? b : Math.min(a + b, Number.MAX_SAFE_INTEGER);
}
