import type { AlignedRow, Alignment, Verdict } from "./compare.ts";
import type { SpanType } from "../conventions/convention.ts";
import type { Change, Diff } from "../diff/diff.ts";
import { cutOf, itemAt } from "../text/shortening.ts";
import { asRecord, asString } from "../text/json.ts";
import { oneLine } from "../explorer/abridge.ts";
import { clip } from "../text/format.ts";
import { type SpanBrief, spanBrief } from "../reading/span_view.ts";
import type { ValueReader } from "../span/value_reader.ts";
import type { Summary } from "../trace/summary.ts";
import type { Call } from "./calls.ts";
import { type Aspect, contentOf, INPUT_ASPECT } from "./content.ts";
import type { CallComparer, Doubt, Forms } from "./comparer.ts";
import { plainForm } from "./plain_form.ts";
import type { Ignored } from "./reconcile.ts";
import { type Changes, changesBetween, type Figure } from "./figures.ts";

export type Side = Pick<SpanBrief, "spanId" | "status" | Figure> & {
  name: string;
  costUpperBound?: boolean;
};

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
  doubts: AlignedRow["doubts"];
  a: Side | null;
  b: Side | null;
}

/** In a conversation, `roles` gives for each change the speaker of the message that it is in. */
export interface Changed {
  kind: "changed";
  diff: Diff;
  roles: (string | null)[] | null;
}

/** A value that only one run has, or A's value if no difference was found. */
interface Unchanged {
  kind: Exclude<Verdict, "changed">;
  value: unknown;
  shortened: boolean;
}

/** One aspect of a row. */
export type Section =
  & { aspect: Aspect; doubt: Doubt | null; ignored: Ignored[]; ignoredCount: number }
  & (Changed | Unchanged);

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
  /** The number of the first row that could not be compared in full. */
  firstUnknown: number | null;
  /** The first of the ids and times that differ and were not counted, and how many there are. */
  ignored: (Ignored & { row: number })[];
  ignoredCount: number;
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
  /** The row to give in full: by default the first divergence, else the first unknown one. */
  row?: number;
  /** Returns the indexes of the rows to list, given the index of the selected row. */
  pick: (rows: readonly AlignedRow[], selected: number) => number[];
}

const MAX_WITHIN = 8;
const MAX_IGNORED = 100;

export function isDifference({ verdict }: Pick<AlignedRow, "verdict">): boolean {
  return verdict !== "same" && verdict !== "unknown";
}

/** @throws {RangeError} when there is no such row. */
export async function describeComparison(
  [a, b]: readonly Summary[],
  { rows, divergence, comparer, ignored, ignoredCount }: Alignment,
  { row, pick }: ComparisonOptions,
  reader: ValueReader,
): Promise<Comparison> {
  const firstUnknown = rows.findIndex(({ verdict }) => verdict === "unknown") + 1 || null;
  row ??= divergence === null ? firstUnknown ?? 1 : divergence + 1;
  const selected = rows[row - 1];
  if (!selected) throw new RangeError(`There is no row ${row}: the last is ${rows.length}.`);
  const counts = { same: 0, unknown: 0, changed: 0, onlyA: 0, onlyB: 0 };
  for (const { verdict } of rows) counts[verdict]++;
  const within: RowDetail["within"] = [];
  for (let up = selected.parent; up && within.length < MAX_WITHIN; up = up.parent) {
    within.unshift({ row: rows.indexOf(up) + 1, name: nameOf(up) });
  }
  const described = (index: number): ComparedRow => describeRow(rows[index], index);
  const own = await reader.read(() => described(row - 1));
  return {
    a,
    b,
    changes: changesBetween(a, b),
    counts,
    divergence: divergence === null ? null : divergence + 1,
    firstUnknown,
    ignored: ignored.map(({ index, ...one }) => ({ row: index + 1, ...one })),
    ignoredCount,
    previous: rows.findLastIndex((other, at) => at < row - 1 && isDifference(other)) + 1 || null,
    next: rows.findIndex((other, at) => at >= row && isDifference(other)) + 1 || null,
    hasContent: await hasContent(rows, reader),
    selected: {
      ...own,
      within,
      changes: changesBetween(own.a, own.b),
      sections: await sectionsOf(selected, comparer, reader),
    },
    rowCount: rows.length,
    rows: await reader.map(pick(rows, row - 1), described),
  };
}

async function hasContent(rows: readonly AlignedRow[], reader: ValueReader): Promise<boolean> {
  const holdsContent = (call: Call | null): boolean =>
    call !== null &&
    (contentOf(call, "result") ?? contentOf(call, INPUT_ASPECT[call.type])) !== null;
  for (const { a, b } of rows) if (await reader.read(() => [a, b].every(holdsContent))) return true;
  return false;
}

function nameOf({ a, b }: AlignedRow): string {
  return clip((a ?? b)!.name);
}

function describeRow(aligned: AlignedRow, index: number): ComparedRow {
  const { a, b, verdict, differs, doubts, parallel } = aligned;
  const call = (a ?? b)!;
  return {
    row: index + 1,
    depth: aligned.depth,
    type: call.type,
    name: nameOf(aligned),
    gist: gistOf(call),
    parallel,
    verdict,
    differs,
    doubts,
    a: a && sideOf(a),
    b: b && sideOf(b),
  };
}

function gistOf(call: Call): string | null {
  const content = contentOf(call, call.type === "model" ? "result" : "arguments");
  return content && oneLine(content, 80);
}

function sideOf({ span, name }: Call): Side {
  const { spanId, status, durationMs, inputTokens, outputTokens, cost, costUpperBound } = spanBrief(
    span,
  );
  const figures = { durationMs, inputTokens, outputTokens, cost };
  return { spanId, name: clip(name), status, ...figures, ...costUpperBound && { costUpperBound } };
}

/** The row's own aspects, then the state of the step that it is in, when that differs. */
async function sectionsOf(
  row: AlignedRow,
  comparer: CallComparer,
  reader: ValueReader,
): Promise<Section[]> {
  const { type } = (row.a ?? row.b)!;
  const rare = (["model", "settings", "status"] as const)
    .filter((aspect) => row.differs.includes(aspect) || aspect in row.doubts);
  const aspects = [...rare, "error", "interrupt", INPUT_ASPECT[type], "result"] as const;
  const sections = (await reader.map(aspects, (aspect) => sectionOf(row, aspect, comparer) ?? []))
    .flat();
  const step = type !== "node" && row.parent;
  const state = step && await reader.read(() => sectionOf(step, "state", comparer));
  return state && state.kind === "changed" ? [...sections, state] : sections;
}

function sectionOf(row: AlignedRow, aspect: Aspect, comparer: CallComparer): Section | null {
  const found = row.a && row.b ? comparer.examine(row.a, row.b, aspect) : null;
  const ignored = [...new Map(found?.ignored.map((one) => [`${one.a}\n${one.b}`, one])).values()];
  const notes = {
    aspect,
    doubt: found?.doubt ?? null,
    ignored: ignored.slice(0, MAX_IGNORED),
    ignoredCount: ignored.length,
  };
  if (found?.forms) {
    const { forms, differs, doubt } = found;
    if (differs) return { ...notes, ...changesIn(forms) };
    const kind = doubt ? "unknown" : "same";
    return { ...notes, kind, value: forms.a, shortened: forms.shortened[0] };
  }
  const [a, b] = [row.a, row.b].map((call) => call && contentOf(call, aspect));
  const shown = a ?? b;
  if (!shown) return null;
  const kind = a && b ? "unknown" : a ? "onlyA" : "onlyB";
  return {
    ...notes,
    kind,
    value: plainForm(shown, aspect === "arguments"),
    shortened: shown.shortened,
  };
}

/** How two values differ. */
export function changesIn({ a, b, diff, shortened, isConversation }: Forms): Changed {
  const changed = diff();
  const cuts = [cutOf(a, shortened[0]), cutOf(b, shortened[1])];
  const roleIn = ({ kind, path }: Change): string | null => {
    const side = kind === "removed" && path.length === 1 ? 0 : 1;
    const messages = [a, b][side] as unknown[];
    return messages.length > 1 &&
        asString(asRecord(itemAt(messages, path[0] as number, cuts[side])).role) || null;
  };
  return {
    kind: "changed",
    diff: changed,
    roles: isConversation ? changed.changes.map(roleIn) : null,
  };
}
