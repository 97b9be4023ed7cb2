import type { Change } from "../diff/diff.ts";
import { partialText } from "../diff/wording.ts";
import { cut } from "../text/compact.ts";
import { clip, spacedJson } from "../text/format.ts";
import { indent, type Lines } from "../text/lines.ts";
import type { Section } from "./comparison.ts";
import { placeOf, sectionText } from "./wording.ts";
import { diffText as diffWords } from "./words.ts";

const CHANGE_SIGNS = { changed: "~", removed: "-", added: "+" };

/** How many changes of a section to list, and how many characters of each. */
export type TextLimits = { offset: number; changes: number; characters: number };

/** One part of a row: its changes, or its value where only one run has it. */
export function sectionLines(section: Section, name: string, limits: TextLimits): Lines {
  if (section.kind === "same" || section.kind === "unknown") {
    return `${name}: ${sectionText(section)}`;
  }
  if (section.kind !== "changed") {
    const value = cut(spacedJson(section.value), limits.characters);
    return [`${name}, ${sectionText(section)}:`, indent(value)];
  }
  const changes = section.diff.changes.slice(limits.offset, limits.offset + limits.changes);
  return [
    `${name}:`,
    changes.map((change, at) => {
      const place = clip(placeOf(section, limits.offset + at), 120);
      const text = cut(changeText(change, limits), limits.characters);
      return `  ${CHANGE_SIGNS[change.kind]} ${place && `${place}: `}${
        text.replaceAll("\n", "\n    ")
      }`;
    }),
    section.diff.partial && indent(clip(partialText(section.diff), 600)),
  ];
}

/** Edits within a text are marked as `git diff --word-diff` marks them. */
function changeText(change: Change, { characters }: TextLimits): string {
  if (change.kind !== "changed") {
    return spacedJson(change.kind === "added" ? change.after : change.before);
  }
  const { before, after } = change;
  // Each side gets half of the characters, so that a long removal cannot hide what replaced it.
  const half = (text: string): string => cut(text, characters / 2 - 50);
  if (typeof before !== "string" || typeof after !== "string" || !/\s/.test(before + after)) {
    return `${half(spacedJson(before))} → ${half(spacedJson(after))}`;
  }
  return diffWords(before, after, 50).map(({ kind, text }) =>
    ({ same: text, skipped: " … ", removed: `[-${half(text)}-]`, added: `{+${half(text)}+}` })[kind]
  ).join("").trim();
}
