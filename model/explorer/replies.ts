import type { Comparison } from "../compare/comparison.ts";
import type { Common, Stats } from "../stats/views.ts";
import type { TraceErrors } from "./causes.ts";
import type { Arguments, Listed, Question } from "./questions.ts";
import type { SpanView } from "./span_parts.ts";
import type { TraceView } from "./trace_view.ts";

export interface TraceList {
  kind: "traces";
  traces: Listed[];
  cursor: string | null;
  /** Time ran out, and the search goes on at the cursor. */
  incomplete: boolean;
  /** How many traces could not be searched, because they are damaged. */
  damaged?: number;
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
export type Reply =
  | TraceList
  | TraceView
  | SpanView
  | TraceErrors
  | ErrorGroups
  | RunDiff
  | Stats
  | Common;

/** Answers questions, from a store or from a server. */
export type Ask = (question: Question, args: Arguments, signal?: AbortSignal) => Promise<Reply>;
