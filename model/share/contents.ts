// Describes what a shared file holds, so that its user can check it before passing it on.
import { describeBytes } from "../files/import_upload.ts";
import { counted, formatCount } from "../text/format.ts";
import { type Part, PARTS, placeholder } from "./request.ts";

export interface Contents {
  bytes: number;
  /** Of each run. */
  titles: string[];
  thread: string | null;
  spans: number;
  modelCalls: number;
  logs: number;
  notes: number;
  /** Embedded images and other files. */
  files: number;
  /** Files that were removed because a mask was in them, or could not look into them. */
  removedFiles: number;
  /** The users that the runs name, and the authors of the notes. */
  people: string[];
  emails: string[];
  resourceKeys: string[];
  leftOut: Part[];
  /** For each mask, in how many places it was found. */
  found: number[];
}

export interface SharedFile {
  /** The name is made of ids alone, so that it reveals nothing that was masked. */
  name: string;
  html: string;
  contents: Contents;
}

const LISTED = 12;

function listed(items: readonly string[], separator = ", "): string {
  const more = items.length > LISTED ? ` and ${formatCount(items.length - LISTED)} more` : "";
  return items.slice(0, LISTED).join(separator) + more;
}

export function partNames(parts: readonly Part[]): string {
  return parts.map((part) => PARTS[part].name.toLowerCase()).join(", ");
}

/** The lines that have something to say, each with its name. */
export function describeContents(contents: Contents): [name: string, text: string][] {
  const { titles, spans, modelCalls, logs, notes, files, leftOut } = contents;
  const some = (count: number): string => count > 0 ? formatCount(count) : "";
  const calls = `${counted(spans, "span")}, with ${counted(modelCalls, "model call")}`;
  const lines: [string, string][] = [
    [titles.length === 1 ? "Run" : counted(titles.length, "run"), listed(titles, " · ")],
    ["Thread", contents.thread ?? ""],
    [
      "Spans",
      leftOut.includes("content")
        ? `${calls}, and none of their content`
        : `${calls}, and their prompts, messages, states, arguments, results and attributes`,
    ],
    [PARTS.files.name, some(files)],
    [PARTS.logs.name, some(logs)],
    [PARTS.notes.name, some(notes)],
    ["Users and authors", listed(contents.people)],
    ["Email addresses", listed(contents.emails)],
    [PARTS.resource.name, listed(contents.resourceKeys)],
    ["Left out", partNames(leftOut)],
    ["Size", describeBytes(contents.bytes, null)],
  ];
  return lines.filter(([, text]) => text);
}

/** What became of each mask that was found. */
export function describeMasks({ found }: Contents, masks: readonly string[]): string[] {
  return found.flatMap((count, at) =>
    count > 0 ? `"${masks[at]}" is ${placeholder(at)}, in ${counted(count, "place")}` : []
  );
}

/** Warnings for where the masks removed less, or more, than their user may expect. */
export function maskWarnings(contents: Contents, masks: readonly string[]): string[] {
  const { found, files, removedFiles } = contents;
  return [
    ...masks.filter((_, at) => found[at] === 0).map((mask) => `"${mask}" was found nowhere.`),
    masks.length > 0 && files > 0 &&
    "A mask cannot see what a picture shows. Check the images, or leave them out.",
    removedFiles > 0 &&
    `Removed ${counted(removedFiles, "embedded file")} that had or could hide a masked text.`,
  ].filter((warning) => warning !== false);
}
