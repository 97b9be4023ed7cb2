import { cut, defined, LIMITS, unite } from "../text/compact.ts";
import { isClientSpan, repeatsCalls } from "../conventions/anthropic.ts";
import type { SpanKind } from "../conventions/convention.ts";
import { fieldText, spanUsage, toolName } from "../reading/fields.ts";
import { spanCost } from "../reading/cost.ts";
import type { Span } from "../span/span.ts";

/** Sums of whole numbers, so that the order of adding cannot change them. Unknown is absent. */
export interface Spend {
  tokensIn?: number;
  tokensOut?: number;
  /** In units of 10^-12 US dollars. */
  cost?: bigint;
  /** How many of the spans have no known cost. */
  unpriced?: number;
}

/** What some model calls add up to. */
export interface Calls extends Spend {
  calls?: number;
  /** How many model calls state no tokens. */
  uncounted?: number;
  models?: string[];
}

/** What the model and tool calls of a trace add up to. */
export interface Totals extends Calls {
  tools?: string[];
  /** The totals of the outermost level of parents that has any, while no model call has one. */
  parents?: Spend & { level: number };
  /** Only where a provider's client traced itself: its calls may be the others' over again. */
  sources?: Sources;
}

type Sources = [client: Calls, others: Calls];

const PARENT_LEVELS: readonly SpanKind[] = ["run", "agent", "chain", "node", "other", "tool"];
const PICO = 1e12;
const MAX_COST = 1e15;

export function toDollars(cost: bigint): number {
  return Number(cost) / PICO;
}

export function collectTotals(spans: readonly Span[], kinds: readonly SpanKind[]): Totals {
  const client: Span[] = [];
  const others: Span[] = [];
  const tools = new Set<string>();
  spans.forEach((span, i) => {
    if (kinds[i] === "tool") tools.add(cut(toolName(span), LIMITS.listedName));
    if (kinds[i] === "model") (isClientSpan(span) ? client : others).push(span);
  });
  const totals: Totals = client.length === 0
    ? collectCalls(others)
    : countOnce(collectCalls(client), collectCalls(others));
  if (tools.size > 0) totals.tools = unite([...tools], [], LIMITS.tools);
  if (hasTokens(totals)) return totals;

  spans.forEach((span, i) => {
    if (kinds[i] === "model" || !spanUsage(span)) return;
    const level = span.parentSpanId === null ? -1 : PARENT_LEVELS.indexOf(kinds[i]);
    totals.parents = mergeParents(totals.parents, { level, ...spendOf(span) });
  });
  return totals;
}

export function mergeTotals(a: Totals, b: Totals): Totals {
  const totals: Totals = a.sources || b.sources
    ? countOnce(
      mergeCalls(a.sources?.[0] ?? {}, b.sources?.[0] ?? {}),
      mergeCalls(a.sources?.[1] ?? a, b.sources?.[1] ?? b),
    )
    : mergeCalls(a, b);
  totals.tools = unite(a.tools, b.tools, LIMITS.tools);
  totals.parents = hasTokens(totals) ? undefined : mergeParents(a.parents, b.parents);
  return totals;
}

function collectCalls(spans: readonly Span[]): Calls {
  const totals: Calls = {};
  const models = new Set<string>();
  for (const span of spans) {
    const model = fieldText(span, "model");
    if (model) models.add(cut(model, LIMITS.listedName));
    const spend = spendOf(span, model);
    addSpend(totals, spend);
    totals.calls = add(totals.calls, 1);
    if (!hasTokens(spend)) totals.uncounted = add(totals.uncounted, 1);
  }
  if (models.size > 0) totals.models = unite([...models], [], LIMITS.models);
  return totals;
}

function mergeCalls(a: Calls, b: Calls): Calls {
  const sum: Calls = addSpend(addSpend({}, a), b);
  sum.calls = add(a.calls, b.calls);
  sum.uncounted = add(a.uncounted, b.uncounted);
  sum.models = unite(a.models, b.models, LIMITS.models);
  return sum;
}

/** The two records of a call may arrive apart, so both sums are kept and the choice made anew. */
function countOnce(client: Calls, others: Calls): Totals {
  const sources: Sources = [defined(client), defined(others)];
  if (!repeatsCalls(client.models ?? [], others.models ?? [])) {
    return { ...mergeCalls(client, others), sources };
  }
  return { ...hasTokens(client) && !hasTokens(others) ? client : others, sources };
}

function spendOf(span: Span, model?: string): Spend {
  const usage = spanUsage(span);
  const cost = spanCost(span, usage, model);
  const isPriced = cost !== null && cost < MAX_COST;
  return {
    tokensIn: usage?.inputTokens ?? undefined,
    tokensOut: usage?.outputTokens ?? undefined,
    cost: isPriced ? BigInt(Math.round(cost * PICO)) : undefined,
    unpriced: isPriced ? undefined : 1,
  };
}

function hasTokens(spend: Spend): boolean {
  return spend.tokensIn !== undefined || spend.tokensOut !== undefined;
}

function addSpend(sum: Spend, spend: Spend): Spend {
  sum.tokensIn = add(sum.tokensIn, spend.tokensIn);
  sum.tokensOut = add(sum.tokensOut, spend.tokensOut);
  sum.unpriced = add(sum.unpriced, spend.unpriced);
  if (spend.cost !== undefined) sum.cost = (sum.cost ?? 0n) + spend.cost;
  return sum;
}

function mergeParents(a: Totals["parents"], b: Totals["parents"]): Totals["parents"] {
  if (!a || !b) return a ?? (b && defined(b));
  if (a.level !== b.level) return defined(a.level < b.level ? a : b);
  return defined({ level: a.level, ...addSpend(addSpend({}, a), b) });
}

/** Stops at the largest exact integer, past which sums would depend on their order. */
export function add(a: number | undefined, b: number | undefined): number | undefined {
  if (a === undefined || b === undefined) return a ?? b;
  return Math.min(a + b, Number.MAX_SAFE_INTEGER);
}
