import { TYPE_NAMES } from "../compare/wording.ts";
import {
  clip,
  type CostBounds,
  formatCost,
  formatCount,
  formatMillis,
  formatTime,
} from "../text/format.ts";
import { blocks, indent, type Lines, lines } from "../text/lines.ts";
import type { Summary } from "../trace/summary.ts";
import { traceTitle } from "../trace/title.ts";
import type { Listed } from "./questions.ts";
import type { CallLine } from "./trace_view.ts";

export { blocks, indent, type Lines, lines };

const MAX_INDENT = 12;

export function nesting(depth: number): string {
  return "  ".repeat(Math.min(depth, MAX_INDENT));
}

/** Rows of cells in columns. The last cell is not padded. */
export function table(rows: readonly string[][]): string[] {
  const widths = rows.reduce<number[]>(
    (widest, row) => row.map(({ length }, at) => Math.max(length, widest[at] ?? 0)),
    [],
  );
  return rows.map((row) => row.map((cell, at) => cell.padEnd(widths[at])).join("  ").trimEnd());
}

/** What to ask next, and what for. */
export function hints(
  ...entries: ([purpose: string, ask: string] | false | null | undefined)[]
): string[] {
  return table(entries.flatMap((entry) => entry ? [[`${entry[0]}:`, entry[1]]] : []));
}

export function titleOf(summary: Summary, limit = 100): string {
  return clip(traceTitle(summary), limit) +
    summary.labels.map((label) => ` [${clip(label, 40)}]`).join("");
}

export function startOf({ startTime }: Summary): string {
  return formatTime(startTime).slice(0, "2026-01-15 09:00:00".length);
}

export function traceLine(trace: Listed): string {
  return `${trace.shortId}  ${trace.status}  ${titleOf(trace, 200)}`;
}

type Spend = Pick<CallLine, "durationMs" | "inputTokens" | "outputTokens" | "cost"> & CostBounds;

export function spendOf(
  spend: Spend & { tokensPartial?: boolean },
): string[] {
  const { durationMs, inputTokens, outputTokens, cost, tokensPartial } = spend;
  const tokens = `${formatCount(inputTokens)} in ${formatCount(outputTokens)} out`;
  return lines(
    durationMs !== null && formatMillis(durationMs),
    (inputTokens ?? outputTokens) !== null && (tokensPartial ? `≥ ${tokens}` : tokens),
    cost !== null && formatCost(cost, spend),
  );
}

/** Such as `step 2 act` or `tool refund_order(amount: 15.5)`. */
export function callName({ type, label, step }: CallLine): string {
  if (step === null) return `${TYPE_NAMES[type]} ${label}`;
  return `step ${step} ${type === "node" ? "" : `${TYPE_NAMES[type]} `}${label}`;
}

export function callPath(calls: readonly CallLine[]): string {
  return calls.map((call) => callName({ ...call, label: clip(call.label, 40) })).join(" › ");
}

export function callLine(call: CallLine, depth: number): string {
  const { shortId, status, errorMessage, failedInside, result, question } = call;
  const outcome = errorMessage && !failedInside ? `: ${clip(errorMessage, 120)}` : "";
  return lines(
    `${shortId}  ${nesting(depth)}${callName(call)}`,
    call.depth > 0 && question && JSON.stringify(question),
    spendOf({ ...call, cost: null }).join(", "),
    status !== "completed" && status.toUpperCase() + outcome,
    result && `→ ${result}`,
  ).join("  ");
}
