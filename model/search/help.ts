import { FILTERS } from "./filters.ts";

/** The parts of the search syntax that are not filters. */
export const BASICS: readonly { example: string; meaning: string }[] = [
  {
    example: "refund failed",
    meaning: "In input, name, id, thread, service, status",
  },
  { example: '"sales by store"', meaning: "The phrase, in one of those fields" },
  { example: "-status:completed", meaning: "Excludes a word, phrase or filter" },
];

/** The search syntax as plain text, one example to a line, for the command line and MCP. */
export function searchHelp(): string {
  const rows = [...BASICS, ...FILTERS];
  const width = Math.max(...rows.map(({ example }) => example.length));
  return rows.map(({ example, meaning }) => `${example.padEnd(width)}  ${meaning}`).join("\n");
}
