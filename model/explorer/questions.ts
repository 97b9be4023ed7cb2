// What the command line, MCP and the API can ask. Each of them is built from these two tables.
import type { Hit } from "../search/hit.ts";
import type { Summary } from "../trace/summary.ts";

export const MAX_LIMIT = 1_000;

/** A text's `placeholder` stands for its value in a command's help. */
export type ArgumentForm =
  & { meaning: string }
  & (
    | { type: "text"; placeholder?: string }
    | { type: "number"; min: number; max?: number }
    | { type: "flag" }
  );

export const ARGUMENTS = {
  query: {
    type: "text",
    placeholder: "search",
    meaning: "words and filters, such as: status:failed text:timeout",
  },
  cursor: { type: "text", meaning: "go on from where an earlier answer ended" },
  trace: { type: "text", meaning: "a trace id or its first characters; by default the newest run" },
  span: {
    type: "text",
    placeholder: "id",
    meaning: "open this span, by its id or its first characters",
  },
  part: {
    type: "text",
    placeholder: "name",
    meaning:
      "read one part of the step or span, such as prompt, result, state, error, logs or attributes",
  },
  a: {
    type: "text",
    meaning: "the first run; given alone, it is compared with the run that it edits",
  },
  b: { type: "text", meaning: "the second run" },
  sort: {
    type: "text",
    placeholder: "amount",
    meaning: "the greatest first, by duration, cost or tokens",
  },
  period: {
    type: "text",
    placeholder: "length",
    meaning: "only the runs of the last 1h, 24h, 7d and so on; by default all time",
  },
  by: {
    type: "text",
    placeholder: "name",
    meaning: "group by model, tool, node, service, agent, user, tag, prompt, source or meta.KEY",
  },
  all: { type: "flag", meaning: "include the SDK's own spans" },
  full: { type: "flag", meaning: "cut and page nothing" },
  step: { type: "number", min: 1, meaning: "open this step of the run, from 1" },
  row: { type: "number", min: 1, meaning: "show this row in place of the first divergence" },
  offset: { type: "number", min: 0, meaning: "skip this many rows, or this much of the part" },
  limit: { type: "number", min: 1, max: MAX_LIMIT, meaning: "list at most this many" },
} as const satisfies Record<string, ArgumentForm>;

export type ArgumentName = keyof typeof ARGUMENTS;

/** The arguments of all the questions. Ids may be prefixes. */
export type Arguments = {
  [Name in ArgumentName]?: { text: string; number: number; flag: boolean }[
    typeof ARGUMENTS[Name]["type"]
  ];
};

export type Question = "list" | "search" | "show" | "errors" | "diff" | "stats" | "common";

interface QuestionForm {
  purpose: string;
  /** The arguments that a command takes without a flag, in their order. */
  operands: readonly ArgumentName[];
  options: readonly ArgumentName[];
  required?: ArgumentName;
  /** Where an argument means something else in this question. */
  meanings?: Partial<Record<ArgumentName, string>>;
}

export const QUESTIONS: Record<Question, QuestionForm> = {
  list: {
    purpose: "list the newest runs, with their status, question, time, tokens and cost",
    operands: [],
    options: ["sort", "cursor", "limit"],
  },
  search: {
    purpose:
      "find runs by words and filters, or by text inside their prompts, answers and tool calls",
    operands: ["query"],
    options: ["sort", "cursor", "limit"],
    required: "query",
  },
  show: {
    purpose: "show a run as a compact call tree, or one of its steps or spans with its prompt, " +
      "arguments, result and state",
    operands: ["trace"],
    options: ["step", "span", "part", "all", "offset", "full", "limit"],
  },
  errors: {
    purpose: "say why a run failed, the deepest first cause first, or list the commonest errors",
    operands: ["trace"],
    options: ["query", "offset", "full", "cursor", "limit"],
    meanings: {
      trace: "a trace id or its first characters; without one, the errors of recent runs",
    },
  },
  diff: {
    purpose: "compare two runs, and show the first point where they diverge",
    operands: ["a", "b"],
    options: ["row", "part", "offset", "full", "limit"],
    meanings: { part: "list the changes in one part of the row, such as prompt or state" },
  },
  stats: {
    purpose: "count runs, failures, time, tokens, cost and scores, over time or by a group, with " +
      "their change from the period before, and errors by cause",
    operands: ["query"],
    options: ["period", "by", "sort", "limit"],
    meanings: { sort: "order the groups by count, errors, p50, p95, time, tokens or cost" },
  },
  common: {
    purpose: "rank what sets the runs of a search apart from their agent's other runs, such as " +
      "a model, prompt, tool, edge, source or tag",
    operands: ["query"],
    options: ["period"],
    required: "query",
    meanings: { query: "the bad runs, such as: status:failed, or score.thumbs:0" },
  },
};

/** An argument as a question takes it. */
export function argumentOf(question: Question, name: ArgumentName): ArgumentForm {
  const form = ARGUMENTS[name];
  return { ...form, meaning: QUESTIONS[question].meanings?.[name] ?? form.meaning };
}

export interface Listed extends Summary {
  /** The start of the trace's id, long enough to name no other. */
  shortId: string;
  hit?: Hit;
}

/**
 * Formats a question for a hint about what to ask next: as a command, or as a call of an MCP tool.
 */
export type HintFormat = (question: Question, args: Arguments, side?: "a" | "b") => string;
