// Where the time and cost of a trace went.
import type { SpanType } from "../conventions/convention.ts";
import { addUp, type Spend } from "../trace/spend.ts";

export const GROUPINGS = ["node", "model", "tool"] as const;

export type Grouping = typeof GROUPINGS[number];

/** A span in a list in tree order, so that its descendants follow it. */
export interface TimedSpan {
  id: string;
  depth: number;
  type: SpanType;
  /** Nanoseconds from the start of the trace. */
  start: number;
  /** Nanoseconds. Negative when the span ends before it starts. */
  duration: number;
  /** Absent on a span that simply completed. */
  status?: "failed" | "paused" | "stopped" | "running";
  /** The name of the node, model or tool, on a span of one of those types. */
  subject?: string;
  /** What a finished model call took. */
  spend?: Pick<Spend, "inputTokens" | "outputTokens" | "cost" | "costUpperBound">;
  /** The span records a call that another span stands for, and adds to no total. */
  repeats?: true;
}

/** The spans of one node, model or tool. What they spent includes all that lies inside them. */
export interface Group extends Spend {
  /** Empty for model calls that name no model. */
  name: string;
  count: number;
  errors: number;
  running: number;
  /** For how long at least one of them was running, so parallel spans are not counted twice. */
  timeMs: number;
  /** Of those that have ended. */
  meanMs: number | null;
  slowestMs: number | null;
  slowestSpanId: string | null;
}

/**
 * For each grouping its groups, the one that took longest first.
 *
 * @example
 * const [slowestTool] = breakDown(rows).tool;
 */
export function breakDown(spans: readonly TimedSpan[]): Record<Grouping, Group[]> {
  const subtrees = subtreesOf(spans);
  const [node, model, tool] = GROUPINGS.map((grouping) => {
    const members = subtrees.filter(({ span }) => span.type === grouping && !span.repeats);
    return Array.from(
      Map.groupBy(members, ({ span }) => span.subject ?? ""),
      ([name, own]) => groupOf(name, own),
    ).sort((a, b) => b.timeMs - a.timeMs);
  });
  return { node, model, tool };
}

interface Subtree {
  span: TimedSpan;
  /** The places of the span and of its last descendant. */
  first: number;
  last: number;
  /** Its own, and what each child with any model call adds up to. */
  spends: Spend[];
}

function subtreesOf(spans: readonly TimedSpan[]): Subtree[] {
  const subtrees = spans.map((span, at) => ({ span, first: at, last: at, spends: spendOf(span) }));
  const ancestors: Subtree[] = [];
  const leaveTo = (depth: number): void => {
    while (ancestors.length > depth) {
      const [left, parent] = [ancestors.pop()!, ancestors.at(-1)];
      if (!parent) continue;
      parent.last = left.last;
      if (left.spends.length > 0) parent.spends.push(addUp(left.spends));
    }
  };
  for (const subtree of subtrees) {
    leaveTo(subtree.span.depth);
    ancestors.push(subtree);
  }
  leaveTo(0);
  return subtrees;
}

function spendOf({ spend, repeats }: TimedSpan): Spend[] {
  if (!spend || repeats) return [];
  return [{ ...spend, modelCalls: 1, tokensPartial: false, costPartial: false }];
}

function groupOf(name: string, members: readonly Subtree[]): Group {
  const spans = members.map(({ span }) => span);
  const ended = spans.filter(({ status, duration }) => status !== "running" && duration >= 0);
  const slowest = ended.reduce((a, b) => b.duration > a.duration ? b : a, ended[0]);
  const sum = ended.reduce((sum, { duration }) => sum + duration, 0);
  return {
    name,
    count: spans.length,
    errors: spans.filter(({ status }) => status === "failed").length,
    running: spans.filter(({ status }) => status === "running").length,
    timeMs: coveredTime(spans) / 1e6,
    meanMs: slowest ? sum / ended.length / 1e6 : null,
    slowestMs: slowest ? slowest.duration / 1e6 : null,
    slowestSpanId: slowest?.id ?? null,
    ...addUp(spendsIn(members)),
  };
}

/** A model call counts under its own model only. Any other span that calls itself counts once. */
function spendsIn(members: readonly Subtree[]): Spend[] {
  let counted = -1;
  return members.flatMap(({ span, first, last, spends }) => {
    if (span.type === "model") return spendOf(span);
    if (first <= counted) return [];
    counted = last;
    return spends;
  });
}

function coveredTime(spans: readonly TimedSpan[]): number {
  let [covered, reached] = [0, -Infinity];
  for (const { start, duration } of spans.toSorted((a, b) => a.start - b.start)) {
    covered += Math.max(start + duration - Math.max(start, reached), 0);
    reached = Math.max(reached, start + duration);
  }
  return covered;
}
