import { textOf } from "../text/json.ts";

/** One example to evaluate. Any further fields reach the task and the scorers too. */
// deno-lint-ignore no-explicit-any
export interface Case<Input = any, Expected = any> {
  /** Pairs the case with itself in other evaluations. Default: a hash of its input. */
  id?: string | number;
  input: Input;
  expected?: Expected;
  // deno-lint-ignore no-explicit-any
  [field: string]: any;
}

/** A case that was made from a trace. */
export interface TracedCase extends Case<unknown, unknown> {
  id: string;
  traceId: string;
}

/** How many traces are made into cases at a time. */
export const CASE_LIMITS = { usual: 1000, most: 10_000 } as const;

/** A dataset cannot be read or added to. The message names the place and the cause. */
export class DatasetError extends Error {
  override name = "DatasetError";
}

/** Matches the fence of a Markdown code block, which often surrounds cases that a model wrote. */
export const CODE_FENCE = /^```\w*$/;

/** What other tools call the fields, the first choice first. */
const FIELD_NAMES = {
  id: ["id", "caseid", "testid"],
  input: ["input", "inputs", "question", "prompt", "query"],
  expected: [
    "expected",
    "expectedoutput",
    "expectedanswer",
    "reference",
    "groundtruth",
    "ideal",
    "answer",
    "output",
    "outputs",
  ],
  traceId: ["traceid"],
};

/** Gives a file's columns or keys the names of a case's fields. The others keep theirs. */
export function fieldsOf(names: readonly string[]): string[] {
  const fields = [...names];
  const plain = names.map((name) => name.toLowerCase().replace(/[\s_:*-]/g, ""));
  for (const [field, choices] of Object.entries(FIELD_NAMES)) {
    if (names.includes(field)) continue;
    const at = choices.map((choice) => plain.indexOf(choice)).find((at) => at >= 0);
    if (at !== undefined) fields[at] = field;
  }
  return fields;
}

/** Returns the offered cases that a dataset does not have yet. */
export function newCases<T extends Case>(existing: readonly Case[], offered: readonly T[]): T[] {
  return offered.filter(duplicateFilter(existing));
}

/**
 * Returns a filter that drops a case if an earlier one has its id, its trace, or its input and
 * answer.
 */
export function duplicateFilter(existing: readonly Case[] = []): (item: Case) => boolean {
  const marksOf = ({ id, traceId, input, expected }: Case): string[] => [
    ...id === undefined ? [] : [`id ${id}`],
    ...traceId ? [`trace ${traceId}`] : [],
    `like ${textOf(input)}\0${textOf(expected ?? "")}`,
  ];
  const known = new Set(existing.flatMap(marksOf));
  return (item) => {
    const marks = marksOf(item);
    if (marks.some((mark) => known.has(mark))) return false;
    for (const mark of marks) known.add(mark);
    return true;
  };
}

/** Joins lines to append to a text, using the line ending that the text already has. */
export function linesAfter(text: string, lines: readonly string[]): string {
  const ending = /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";
  const isOpen = lines.length > 0 && /[^\r\n]/.test(text.slice(-1));
  return (isOpen ? ending : "") + lines.map((line) => line + ending).join("");
}
