import type { Verdict } from "./compare.ts";
import type { SpanType } from "../conventions/convention.ts";
import type { Change } from "../diff/diff.ts";
import { formatCost, formatCount, formatMillis } from "../text/format.ts";
import { formatPath } from "../text/path.ts";
import type { Changes, ComparedRow, Comparison, RowDetail } from "./comparison.ts";
import type { Aspect } from "./content.ts";

export const TYPE_NAMES: Record<SpanType, string> = {
  run: "run",
  agent: "agent",
  node: "step",
  model: "model",
  tool: "tool",
  other: "span",
};

export const SIGNS: Record<Verdict, string> = {
  same: "",
  changed: "~",
  onlyA: "-",
  onlyB: "+",
};

const RESULT_NAMES: Partial<Record<SpanType, string>> = {
  run: "output",
  agent: "output",
  other: "output",
  node: "update",
  model: "answer",
};

/** What an aspect is called on a call of a type: a model's result is its answer. */
export function aspectName(aspect: Aspect, type: SpanType): string {
  return aspect === "result" && RESULT_NAMES[type] || aspect;
}

/** How a row differs, in a word or a few. Empty when it does not. */
export function verdictText({ verdict, differs, type }: ComparedRow): string {
  if (verdict === "onlyA" || verdict === "onlyB") return `only in ${verdict.at(-1)}`;
  return differs.map((aspect) => aspectName(aspect, type)).join(", ");
}

/** How a row differs, as the end of a sentence that begins with its name. */
export function verdictClause(row: RowDetail): string {
  const { verdict, differs, type, sections } = row;
  if (verdict === "onlyA" || verdict === "onlyB") return `ran ${verdictText(row)}`;
  if (verdict === "changed") {
    const names = differs.map((aspect) => aspectName(aspect, type));
    return `differs in its ${new Intl.ListFormat("en-GB").format(names)}`;
  }
  return sections.some(({ kind }) => kind === "changed")
    ? "did the same in both runs, despite earlier differences"
    : "is the same in both runs";
}

/** What to say of two runs that do not diverge. */
export function samenessText({ hasContent }: Comparison): string {
  return hasContent
    ? "The runs did the same, apart from ids and timestamps."
    : "The runs made the same calls. They have no recorded prompts or results to compare.";
}

/** Where in a value a change is. In a conversation that begins with the message. */
export function placeOf({ kind, path }: Change, roles: [string[], string[]] | null): string {
  const [index, ...rest] = path;
  if (!roles || typeof index !== "number") return formatPath(path);
  const speakers = roles[kind === "removed" && rest.length === 0 ? 0 : 1];
  const message = speakers.length > 1 ? `message ${index + 1} (${speakers[index]})` : "";
  const inner = formatPath(rest[0] === "content" ? rest.slice(1) : rest);
  return [message, inner].filter(Boolean).join(" ") || (rest.length > 0 ? "text" : "message");
}

export const FIGURES: readonly {
  key: keyof Changes;
  name: string;
  format(value: number | null): string;
}[] = [
  { key: "durationMs", name: "Time", format: formatMillis },
  { key: "inputTokens", name: "Tokens in", format: formatCount },
  { key: "outputTokens", name: "Tokens out", format: formatCount },
  { key: "cost", name: "Cost", format: (dollars) => formatCost(dollars) },
];

/** A change with its sign, such as `+120.0 ms`. Empty when there is none, or it is unknown. */
export function signed(change: number | null, format: (value: number) => string): string {
  return change ? `${change > 0 ? "+" : "−"}${format(Math.abs(change))}` : "";
}

/** A change as a share of what it started from, such as `+12%`. */
export function percentage(change: number | null, from: number | null): string {
  return signed(change && from && Math.round(100 * change / from), (n) => `${formatCount(n)}%`);
}
