import type { Exchange } from "../reading/interrupts.ts";
import type { RunTotals, Summary } from "../trace/summary.ts";
import type { ShownOutcome } from "../trace/outcome.ts";

/** Another run of the thread. Runs are numbered from 1. */
export interface RunLink {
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
  /**
   * The answer that a paused run was resumed with, or the empty string if it was resumed without
   * one.
   */
  resumedWith: string | null;
  /** If the pause asked several questions, this pairs each with its answer. */
  exchanges: Exchange[];
  /** This is null on the main branch. */
  branch: string | null;
  edits: RunLink | null;
  editedBy: RunLink | null;
  /** The run's first few tool calls. `toolCount` counts all of them. */
  tools: ToolUse[];
  toolCount: number;
  outcome: ShownOutcome | null;
}

/** One page of a thread's turns, with the totals of the whole thread. */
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
