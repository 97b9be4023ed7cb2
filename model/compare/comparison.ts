import type { AlignedRow, Alignment, Verdict } from "./compare.ts";
import type { SpanType } from "../conventions/convention.ts";
import type { Diff } from "../diff/diff.ts";
import { glimpse } from "../explorer/abridge.ts";
import { clip } from "../text/format.ts";
import { type SpanBrief, spanBrief } from "../reading/span_view.ts";
import type { ValueReader } from "../span/value_reader.ts";
import type { Summary } from "../trace/summary.ts";
import type { Call } from "./calls.ts";
import { type Aspect, contentOf, GIVEN } from "./content.ts";
import { diffForms, type Examiner, type Form } from "./examiner.ts";

type Figure = "durationMs" | "inputTokens" | "outputTokens" | "cost";

/** B's figure less A's, or `null` when either is unknown. */
export type Changes = Record<Figure, number | null>;

export type Side = Pick<SpanBrief, "spanId" | "status" | Figure> & { name: string };

export interface ComparedRow {
  /** From 1. */
  row: number;
  depth: number;
  type: SpanType;
  name: string;
  /** A tool's arguments or a model's answer, on a short line. */
  gist: string | null;
  parallel: boolean;
  verdict: Verdict;
  differs: Aspect[];
  a: Side | null;
  b: Side | null;
}

/** `roles` gives the speakers of a conversation, in A and in B. */
interface Changed {
  kind: "changed";
  diff: Diff;
  roles: [string[], string[]] | null;
}

/** One aspect of a row: its changes, or its value where that is the same or in one run only. */
export type Section =
  & { aspect: Aspect }
  & (Changed | { kind: "same" | "onlyA" | "onlyB"; value: unknown });

export interface RowDetail extends ComparedRow {
  /** The rows above it, the outermost first. */
  within: { row: number; name: string }[];
  changes: Changes;
  sections: Section[];
}

/** Two runs side by side, as plain data: one page of their rows, and one row in full. */
export interface Comparison {
  a: Summary;
  b: Summary;
  changes: Changes;
  counts: Record<Verdict, number>;
  /** The number of the row at which the runs first differ. */
  divergence: number | null;
  /** The nearest rows that differ, before and after the selected one. */
  previous: number | null;
  next: number | null;
  /** Whether any prompt, argument or result is there to compare. */
  hasContent: boolean;
  selected: RowDetail;
  rowCount: number;
  rows: ComparedRow[];
}

export interface ComparisonOptions {
  /** The row to give in full: by default the first divergence. */
  row?: number;
  /** Picks the rows to list, by their indexes, given that of the selected one. */
  pick: (rows: readonly AlignedRow[], selected: number) => number[];
}

const MAX_WITHIN = 8;

export function isDifference({ verdict }: Pick<AlignedRow, "verdict">): boolean {
  return verdict !== "same";
}

/** @throws {RangeError} when there is no such row. */
export async function describeComparison(
  [a, b]: readonly Summary[],
  { rows, divergence, examiner }: Alignment,
  { row = (divergence ?? 0) + 1, pick }: ComparisonOptions,
  reader: ValueReader,
): Promise<Comparison> {
  const selected = rows[row - 1];
  if (!selected) throw new RangeError(`There is no row ${row}: the last is ${rows.length}.`);
  const counts = { same: 0, changed: 0, onlyA: 0, onlyB: 0 };
  for (const { verdict } of rows) counts[verdict]++;
  const within: RowDetail["within"] = [];
  for (let up = selected.parent; up && within.length < MAX_WITHIN; up = up.parent) {
    within.unshift({ row: rows.indexOf(up) + 1, name: nameOf(up) });
  }
  const described = (index: number): ComparedRow => describeRow(rows[index], index, examiner);
  const own = await reader.read(() => described(row - 1));
  return {
    a,
    b,
    changes: changesBetween(a, b),
    counts,
    divergence: divergence === null ? null : divergence + 1,
    previous: rows.findLastIndex((other, at) => at < row - 1 && isDifference(other)) + 1 || null,
    next: rows.findIndex((other, at) => at >= row && isDifference(other)) + 1 || null,
    hasContent: await hasContent(rows, reader),
    selected: {
      ...own,
      within,
      changes: changesBetween(own.a, own.b),
      sections: await sectionsOf(selected, examiner, reader),
    },
    rowCount: rows.length,
    rows: await reader.map(pick(rows, row - 1), described),
  };
}

async function hasContent(rows: readonly AlignedRow[], reader: ValueReader): Promise<boolean> {
  const holdsContent = (call: Call | null): boolean =>
    call !== null && (contentOf(call, "result") ?? contentOf(call, GIVEN[call.type])) !== null;
  for (const { a, b } of rows) if (await reader.read(() => [a, b].every(holdsContent))) return true;
  return false;
}

function nameOf({ a, b }: AlignedRow): string {
  return clip((a ?? b)!.name);
}

function describeRow(aligned: AlignedRow, index: number, examiner: Examiner): ComparedRow {
  const { a, b, verdict, differs } = aligned;
  const call = (a ?? b)!;
  return {
    row: index + 1,
    depth: aligned.depth,
    type: call.type,
    name: nameOf(aligned),
    gist: gistOf(call),
    parallel: examiner.isParallel(call),
    verdict,
    differs,
    a: a && sideOf(a),
    b: b && sideOf(b),
  };
}

function gistOf(call: Call): string | null {
  const content = contentOf(call, call.type === "model" ? "result" : "arguments");
  return content && glimpse(content, 80);
}

function sideOf({ span, name }: Call): Side {
  const { spanId, status, durationMs, inputTokens, outputTokens, cost } = spanBrief(span);
  return { spanId, name: clip(name), status, durationMs, inputTokens, outputTokens, cost };
}

function changesBetween(a: Changes | null, b: Changes | null): Changes {
  const change = (figure: Figure): number | null => {
    const [from, to] = [a?.[figure] ?? null, b?.[figure] ?? null];
    // Twelve places are finer than any price, and coarser than the error of the subtraction.
    return from === null || to === null ? null : Number((to - from).toFixed(12));
  };
  return {
    durationMs: change("durationMs"),
    inputTokens: change("inputTokens"),
    outputTokens: change("outputTokens"),
    cost: change("cost"),
  };
}

/** The row's own aspects, then the state of the step that it is in, when that differs. */
async function sectionsOf(
  row: AlignedRow,
  examiner: Examiner,
  reader: ValueReader,
): Promise<Section[]> {
  const { type } = (row.a ?? row.b)!;
  const rare = (["model", "settings", "status"] as const)
    .filter((aspect) => row.differs.includes(aspect));
  const aspects = [...rare, "error", "interrupt", GIVEN[type], "result"] as const;
  const sections = (await reader.map(aspects, (aspect) => sectionOf(row, aspect, examiner) ?? []))
    .flat();
  const step = type !== "node" && row.parent;
  const state = step && await reader.read(() => sectionOf(step, "state", examiner));
  return state && state.kind === "changed" ? [...sections, state] : sections;
}

function sectionOf(row: AlignedRow, aspect: Aspect, examiner: Examiner): Section | null {
  const [a, b] = [row.a, row.b].map((call) => call && examiner.formOf(call, aspect));
  if (!a || !b) {
    const only = a ?? b;
    return only && { aspect, kind: a ? "onlyA" : "onlyB", value: only.value };
  }
  if (examiner.differs(row.a!, row.b!, aspect)) {
    const roles: Changed["roles"] = a.isConversation ? [rolesIn(a), rolesIn(b)] : null;
    return { aspect, kind: "changed", diff: diffForms(a, b), roles };
  }
  return a.isConversation === b.isConversation ? { aspect, kind: "same", value: a.value } : null;
}

function rolesIn({ value }: Form): string[] {
  return (value as { role: string }[]).map(({ role }) => role);
}
