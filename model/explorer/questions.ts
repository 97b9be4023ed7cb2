import type { Comparison } from "../compare/comparison.ts";
import type { Hit } from "../search/hit.ts";
import type { Summary } from "../trace/summary.ts";
import type { TraceErrors } from "./causes.ts";
import type { SpanView } from "./span_parts.ts";
import type { TraceView } from "./trace_view.ts";

/** What the command line and MCP can ask. */
export type Question = "list" | "search" | "show" | "errors" | "diff";

export const MAX_LIMIT = 1_000;

/** The arguments of all the questions. Ids may be prefixes. */
export interface Arguments {
  query?: string;
  cursor?: string;
  trace?: string;
  step?: number;
  span?: string;
  part?: string;
  a?: string;
  b?: string;
  row?: number;
  offset?: number;
  limit?: number;
  /** Include the SDK's own spans. */
  all?: boolean;
  /** Cut and page nothing. */
  full?: boolean;
}

export interface Listed extends Summary {
  /** The start of the trace's id, long enough to name no other. */
  shortId: string;
  hit?: Hit;
}

export interface TraceList {
  kind: "traces";
  traces: Listed[];
  cursor: string | null;
  /** Time ran out, and the search goes on at the cursor. */
  incomplete: boolean;
}

/** The errors of many traces, the commonest first. */
export interface ErrorGroups {
  kind: "errorGroups";
  groups: { error: string; count: number; failed: number; latest: Listed }[];
  offset: number;
  groupCount: number;
  traceCount: number;
  cursor: string | null;
}

export interface RunDiff extends Comparison {
  kind: "diff";
  a: Listed;
  b: Listed;
}

/** Plain data, which is what `--json` prints. */
export type Reply = TraceList | TraceView | SpanView | TraceErrors | ErrorGroups | RunDiff;

/** Answers questions, from a store or from a server. */
export type Ask = (question: Question, args: Arguments, signal?: AbortSignal) => Promise<Reply>;

/** Writes a question as the reader would ask it: as a command, or as a call of a tool. */
export type Voice = (question: Question, args: Arguments, side?: "a" | "b") => string;

/** What each question is for, and what each argument means. Both the help and MCP read these. */
export const PURPOSES: Record<Question, string> = {
  list: "list the newest runs, with their status, question, time, tokens and cost",
  search: "find runs by words and filters, or by text inside their prompts, answers and tool calls",
  show: "show a run as a compact call tree, or one of its steps or spans with its prompt, " +
    "arguments, result and state",
  errors: "say why a run failed, the deepest first cause first, or list the commonest errors",
  diff: "compare two runs, and show the first point where they diverge",
};

export const MEANINGS = {
  query: "words and filters, such as: status:failed text:timeout",
  cursor: "go on from where an earlier answer ended",
  trace: "a trace id or its first characters; by default the newest run",
  failedTrace: "a trace id or its first characters; without one, the errors of recent runs",
  step: "open this step of the run, from 1",
  span: "open this span, by its id or its first characters",
  part: "read one part of the step or span, such as prompt, result, state, error or attributes",
  diffPart: "list the changes in one part of the row, such as prompt or state",
  a: "the first run; given alone, it is compared with the run that it edits",
  b: "the second run",
  row: "show this row in place of the first divergence",
  offset: "skip this many rows, or this much of the part",
  limit: "list at most this many",
  all: "include the SDK's own spans",
  full: "cut and page nothing",
} as const;
