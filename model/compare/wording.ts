import type { Verdict } from "./compare.ts";
import type { SpanType } from "../conventions/convention.ts";
import type { Doubt } from "./comparer.ts";
import { costSign, counted, formatCost, formatCount, formatMillis } from "../text/format.ts";
import { formatPath } from "../text/path.ts";
import type { ComparedRow, Comparison, RowDetail, Section } from "./comparison.ts";
import { type Changes, type Figure, type Figures, isPartial } from "./figures.ts";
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
  unknown: "?",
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

const DOUBTS: Record<Doubt, string> = {
  shortened: "shortened by the sender",
  masked: "partly hidden by the sender",
  unrecorded: "not recorded in both runs",
  unlike: "recorded in different forms",
};

function aspectNames(aspects: readonly string[], type: SpanType): string[] {
  return aspects.map((aspect) => aspectName(aspect as Aspect, type));
}

function listed(names: readonly string[]): string {
  return new Intl.ListFormat("en-GB").format(names);
}

/** How a row differs, in a word or a few. Empty when it does not. */
export function verdictText({ verdict, differs, doubts, type }: ComparedRow): string {
  if (verdict === "onlyA" || verdict === "onlyB") return `only in ${verdict.at(-1)}`;
  if (verdict === "unknown") {
    return `${aspectNames(Object.keys(doubts), type).join(", ")} may differ`;
  }
  return aspectNames(differs, type).join(", ");
}

/** How a row differs, as the end of a sentence that begins with its name. */
export function verdictClause(row: RowDetail): string {
  const { verdict, differs, doubts, type, sections } = row;
  if (verdict === "onlyA" || verdict === "onlyB") return `ran ${verdictText(row)}`;
  if (verdict === "changed") return `differs in its ${listed(aspectNames(differs, type))}`;
  const unsure = new Set([
    ...Object.keys(doubts),
    ...sections.flatMap(({ aspect, doubt, kind }) => doubt && kind !== "changed" ? aspect : []),
  ]);
  if (unsure.size > 0) return `may differ in its ${listed(aspectNames([...unsure], type))}`;
  if (sections.some(({ kind }) => kind === "changed")) {
    return "did the same in both runs, despite earlier differences";
  }
  return sections.some(({ ignoredCount }) => ignoredCount > 0)
    ? "is the same in both runs, apart from ids and times"
    : "is the same in both runs";
}

/** What to say of a part of a row in which no change is shown. */
export function sectionText({ kind, doubt, ignoredCount }: Section): string {
  if (kind === "onlyA" || kind === "onlyB") {
    return `${doubt ? "recorded " : ""}only in ${kind.at(-1)}`;
  }
  if (doubt) return `may differ: ${DOUBTS[doubt]}`;
  return ignoredCount > 0 ? "the same, apart from ids and times" : "the same in both";
}

/** What to say of two runs that do not diverge. */
export function samenessText({ a, b, hasContent, counts, ignoredCount }: Comparison): string {
  if (!hasContent) {
    return "The runs made the same calls. They have no recorded prompts or results to compare.";
  }
  if (counts.unknown > 0) {
    return `No difference was found, but the runs may differ: ${
      counted(counts.unknown, "row")
    } could not be compared in full.`;
  }
  const isGoing = a.status === "running" || b.status === "running";
  const start = isGoing ? "The runs have done the same so far" : "The runs did the same";
  return `${start}, apart from ${
    ignoredCount > 0 ? "ids and times" : "the ids of their messages and calls"
  }.`;
}

/** A warning for runs that diverge after a row that could not be compared in full. */
export function earlierDoubtText({ divergence, firstUnknown }: Comparison): string | null {
  if (!divergence || !firstUnknown || firstUnknown > divergence) return null;
  return `They may differ earlier: row ${formatCount(firstUnknown)} could not be compared in full.`;
}

export function ignoredText(count: number): string {
  return count === 1
    ? "1 id or time differs, and is not counted"
    : `${formatCount(count)} ids and times differ, and are not counted`;
}

/** Where in a value one of a section's changes is. In a conversation that begins with the message. */
export function placeOf({ diff, roles }: Section & { kind: "changed" }, change: number): string {
  const { path } = diff.changes[change];
  const [index, ...rest] = path;
  if (!roles || typeof index !== "number") return formatPath(path);
  const number = index < 0 ? `${-index} from the end` : index + 1;
  const message = roles[change] && `message ${number} (${roles[change]})`;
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

/** One of a run's or a call's figures. A lower bound says that it is one. */
export function figureText(figures: Figures | null, figure: Figure): string {
  const value = figures?.[figure] ?? null;
  const text = FIGURES.find(({ key }) => key === figure)!.format(value);
  if (value === null) return text;
  const costUpperBound = figure === "cost" && figures!.costUpperBound;
  return costSign({ costPartial: isPartial(figures!, figure), costUpperBound }) + text;
}

/** Why some changes in time, tokens or cost are not given. */
export function partialFiguresText({ a, b }: Comparison): string | null {
  if (a.status === "running" || b.status === "running") {
    return "A run is still going, so its figures are not compared.";
  }
  return [a, b].some(({ tokensPartial, costPartial }) => tokensPartial || costPartial)
    ? "Some model calls state no tokens or have no known cost, so those totals are not compared."
    : null;
}

/** A change with its sign, such as `+120.0 ms`. Empty when there is none, or it is unknown. */
export function signed(change: number | null, format: (value: number) => string): string {
  return change ? `${change > 0 ? "+" : "−"}${format(Math.abs(change))}` : "";
}

/** A change as a share of what it started from, such as `+12%`. */
export function percentage(change: number | null, from: number | null): string {
  return signed(change && from && Math.round(100 * change / from), (n) => `${formatCount(n)}%`);
}
