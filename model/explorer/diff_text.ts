import type { ComparedRow, RowDetail, Section } from "../compare/comparison.ts";
import {
  aspectName,
  FIGURES,
  percentage,
  placeOf,
  samenessText,
  signed,
  SIGNS,
  TYPE_NAMES,
  verdictClause,
  verdictText,
} from "../compare/wording.ts";
import { diffText as diffWords } from "../compare/words.ts";
import { cut } from "../text/compact.ts";
import type { Change } from "../diff/diff.ts";
import { clip, counted, spacedJson } from "../text/format.ts";
import { blocks, hints, indent, type Lines, lines, nesting, table, traceLine } from "./lines.ts";
import type { Arguments, Voice } from "./questions.ts";
import type { RunDiff } from "./replies.ts";

const CHANGE_SIGNS = { changed: "~", removed: "-", added: "+" };

/** How many changes of a section to list, and how many characters of each. */
type Room = { offset: number; changes: number; characters: number };

export function diffText(reply: RunDiff, args: Arguments, voice: Voice): string {
  const { a, b, selected, divergence, next, rows } = reply;
  const runs = { a: a.shortId, b: b.shortId };
  const head = [`A  ${traceLine(a)}`, `B  ${traceLine(b)}`];
  if (divergence === null && args.row === undefined) {
    return blocks(head, samenessText(reply), figureLines(reply));
  }
  const room = roomFor(args);
  const nameOf = ({ aspect }: Section): string => aspectName(aspect, selected.type);
  const sections = selected.sections.filter((section) =>
    !args.part || args.part === nameOf(section) || args.part === section.aspect
  );
  if (args.part && sections.length === 0) {
    const names = selected.sections.map(nameOf).join(", ") || "none";
    throw new RangeError(`This row has no part "${clip(args.part)}". It has: ${names}.`);
  }
  const shown = room.offset + room.changes;
  const listed = (args.offset ?? 0) + rows.length;
  const left = reply.counts.changed + reply.counts.onlyA + reply.counts.onlyB - listed;
  return blocks(
    head,
    [headline(selected, divergence), sections.map((one) => sectionLines(one, nameOf(one), room))],
    !args.part && figureLines(reply),
    !args.part && rows.length > 0 && ["Rows that differ:", table(rows.map(rowCells))],
    hints(
      ...sections.map((section) =>
        section.kind === "changed" && section.diff.changes.length > shown && [
          `${counted(section.diff.changes.length - shown, "more change")} in the ${
            nameOf(section)
          }`,
          voice("diff", { ...runs, row: selected.row, part: nameOf(section), offset: shown }),
        ] as [string, string]
      ),
      next !== null && ["Next difference", voice("diff", { ...runs, row: next })],
      !args.part && left > 0 &&
        [counted(left, "more row"), voice("diff", { ...args, ...runs, offset: listed })],
      ...(["a", "b"] as const).map((side) =>
        selected[side] && [
          `This span in ${side.toUpperCase()}`,
          voice("show", { trace: runs[side], span: selected[side].spanId }, side),
        ] as [string, string]
      ),
    ),
  );
}

function roomFor({ part, offset = 0, full }: Arguments): Room {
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

function sectionLines(section: Section, name: string, room: Room): Lines {
  if (section.kind === "same") return `${name}: the same`;
  if (section.kind !== "changed") {
    const value = cut(spacedJson(section.value), room.characters);
    return [`${name}, only in ${section.kind.at(-1)}:`, indent(value)];
  }
  const changes = section.diff.changes.slice(room.offset, room.offset + room.changes);
  return [
    `${name}:`,
    changes.map((change) => {
      const place = clip(placeOf(change, section.roles), 120);
      const text = cut(changeText(change, room), room.characters);
      return `  ${CHANGE_SIGNS[change.kind]} ${place && `${place}: `}${
        text.replaceAll("\n", "\n    ")
      }`;
    }),
    section.diff.dropped.length > 0 && "  (older items that one record left out are not compared)",
  ];
}

/** Edits within a text are marked as `git diff --word-diff` marks them. */
function changeText(change: Change, { characters }: Room): string {
  if (change.kind !== "changed") {
    return spacedJson(change.kind === "added" ? change.after : change.before);
  }
  const { before, after } = change;
  // Each side has its share of the room, so that a long removal cannot hide what replaced it.
  const half = (text: string): string => cut(text, characters / 2 - 50);
  if (typeof before !== "string" || typeof after !== "string" || !/\s/.test(before + after)) {
    return `${half(spacedJson(before))} → ${half(spacedJson(after))}`;
  }
  return diffWords(before, after, 50).map(({ kind, text }) =>
    ({ same: text, skipped: " … ", removed: `[-${half(text)}-]`, added: `{+${half(text)}+}` })[kind]
  ).join("").trim();
}

function figureLines({ a, b, changes }: RunDiff): string[] {
  const known = FIGURES.filter(({ key }) => (a[key] ?? b[key]) !== null);
  return table(known.map(({ key, name, format }) => [
    name,
    `${format(a[key])} → ${format(b[key])}`,
    lines(signed(changes[key], format), percentage(changes[key], a[key])).join(", "),
  ]));
}

function rowCells(row: ComparedRow): string[] {
  const name = `${nesting(row.depth)}${TYPE_NAMES[row.type]} ${clip(row.name, 40)}`;
  return [`${SIGNS[row.verdict]} ${row.row}`, name, verdictText(row)];
}
