import type { ComparedRow, RowDetail, Section } from "../compare/comparison.ts";
import {
  aspectName,
  earlierDoubtText,
  FIGURES,
  figureText,
  ignoredText,
  partialFiguresText,
  percentage,
  samenessText,
  signed,
  SIGNS,
  TYPE_NAMES,
  verdictClause,
  verdictText,
} from "../compare/wording.ts";
import { sectionLines, type TextLimits } from "../compare/section_text.ts";
import type { Ignored } from "../compare/reconcile.ts";
import { clip, counted } from "../text/format.ts";
import { blocks, hints, indent, type Lines, lines, nesting, table, traceLine } from "./lines.ts";
import type { Arguments, HintFormat } from "./questions.ts";
import type { RunDiff } from "./replies.ts";

export function diffText(reply: RunDiff, args: Arguments, formatHint: HintFormat): string {
  const { a, b, selected, divergence, next, rows } = reply;
  const runs = { a: a.shortId, b: b.shortId };
  const head = [`A  ${traceLine(a)}`, `B  ${traceLine(b)}`];
  const limits = limitsFor(args);
  if (divergence === null && args.row === undefined && !args.part) {
    const left = reply.counts.unknown - (args.offset ?? 0) - rows.length;
    return blocks(
      head,
      samenessText(reply),
      rows.length > 0 && ["Rows that may differ:", table(rows.map(rowCells))],
      ignoredLines(reply, limits),
      figureLines(reply),
      hints(
        rows.length > 0 &&
          ["What is known of a row", formatHint("diff", { ...runs, row: rows[0].row })],
        left > 0 &&
          [
            counted(left, "more row"),
            formatHint("diff", { ...args, ...runs, offset: reply.counts.unknown - left }),
          ],
      ),
    );
  }
  const nameOf = ({ aspect }: Section): string => aspectName(aspect, selected.type);
  const sections = selected.sections.filter((section) =>
    !args.part || args.part === nameOf(section) || args.part === section.aspect
  );
  if (args.part && sections.length === 0) {
    const names = selected.sections.map(nameOf).join(", ") || "none";
    throw new RangeError(`This row has no part "${clip(args.part)}". It has: ${names}.`);
  }
  const shown = limits.offset + limits.changes;
  const listed = (args.offset ?? 0) + rows.length;
  const left = reply.counts.changed + reply.counts.onlyA + reply.counts.onlyB - listed;
  return blocks(
    head,
    [
      headline(selected, divergence),
      selected.row === divergence && earlierDoubtText(reply),
      sections.map((
        one,
      ) => [sectionLines(one, nameOf(one), limits), lines(ignoredLines(one, limits)).map(indent)]),
    ],
    !args.part && figureLines(reply),
    !args.part && rows.length > 0 &&
      [
        divergence === null ? "Rows that may differ:" : "Rows that differ:",
        table(rows.map(rowCells)),
      ],
    hints(
      ...sections.map((section) =>
        section.kind === "changed" && section.diff.changes.length > shown && [
          `${counted(section.diff.changes.length - shown, "more change")} in the ${
            nameOf(section)
          }`,
          formatHint("diff", { ...runs, row: selected.row, part: nameOf(section), offset: shown }),
        ] as [string, string]
      ),
      next !== null && ["Next difference", formatHint("diff", { ...runs, row: next })],
      !args.part && left > 0 &&
        [counted(left, "more row"), formatHint("diff", { ...args, ...runs, offset: listed })],
      ...(["a", "b"] as const).map((side) =>
        selected[side] && [
          `This span in ${side.toUpperCase()}`,
          formatHint("show", { trace: runs[side], span: selected[side].spanId }, side),
        ] as [string, string]
      ),
    ),
  );
}

function limitsFor({ part, offset = 0, full }: Arguments): TextLimits {
  if (full) return { offset: part ? offset : 0, changes: Infinity, characters: Infinity };
  return part
    ? { offset, changes: 10, characters: 1_500 }
    : { offset: 0, changes: 4, characters: 400 };
}

function headline(row: RowDetail, divergence: number | null): string {
  const path = row.within.map(({ name }) => clip(name, 40)).join(" › ");
  const start = row.row === divergence ? `First divergence, row ${row.row}` : `Row ${row.row}`;
  return `${start}: ${TYPE_NAMES[row.type]} ${row.name}${path && ` (in ${path})`} ${
    verdictClause(row)
  }.`;
}

function ignoredLines(
  { ignored, ignoredCount }: { ignored: (Ignored & { row?: number })[]; ignoredCount: number },
  limits: TextLimits,
): Lines {
  const shown = ignored.slice(0, 2 * limits.changes);
  return ignoredCount > 0 && [
    `${ignoredText(ignoredCount)}${
      shown.length < ignoredCount ? `. The first ${shown.length}` : ""
    }:`,
    table(shown.map(({ row, field, a, b }) => [
      lines(row !== undefined && `row ${row}`, clip(field, 40)).join(" "),
      `${clip(a, 100)} → ${clip(b, 100)}`,
    ])).map(indent),
  ];
}

function figureLines(reply: RunDiff): Lines {
  const { a, b, changes } = reply;
  const known = FIGURES.filter(({ key }) => (a[key] ?? b[key]) !== null);
  return [
    table(known.map(({ key, name, format }) => [
      name,
      `${figureText(a, key)} → ${figureText(b, key)}`,
      lines(signed(changes[key], format), percentage(changes[key], a[key])).join(", "),
    ])),
    partialFiguresText(reply),
  ];
}

function rowCells(row: ComparedRow): string[] {
  const name = `${nesting(row.depth)}${TYPE_NAMES[row.type]} ${clip(row.name, 40)}`;
  return [`${SIGNS[row.verdict]} ${row.row}`, name, verdictText(row)];
}
