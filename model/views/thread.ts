import type { Exchange } from "../reading/interrupts.ts";
import type { RunTotals, Summary } from "../trace/summary.ts";
import type { ShownOutcome } from "../trace/outcome.ts";

/** Another run of the thread. Runs are numbered from 1. */
export interface RunPlace {
  number: number;
  traceId: string;
}

export interface ToolUse {
  spanId: string;
  /** The call on one line. */
  call: string;
  failed: boolean;
}

/** One run, as a turn of the conversation. */
export interface Turn {
  number: number;
  summary: Summary;
  /** The answer that a paused run was resumed with. Empty when it had none. */
  resumedWith: string | null;
  /** Where the pause had several questions, each answer beside its own. */
  exchanges: Exchange[];
  /** Null on the main branch. */
  branch: string | null;
  edits: RunPlace | null;
  editedBy: RunPlace | null;
  /** The first of its tool calls, and how many it made in all. */
  tools: ToolUse[];
  toolCount: number;
  outcome: ShownOutcome | null;
}

/** Some of a thread's turns, and the figures of all of them. */
export interface Thread {
  id: string;
  runCount: number;
  failures: number;
  pauses: number;
  branches: number;
  startTime: string;
  totals: RunTotals;
  turns: Turn[];
}

export const PAGE_TURNS = 50;
