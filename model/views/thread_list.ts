import type { RunTotals, Status } from "../trace/summary.ts";

/** One row of the list of threads. */
export interface ThreadRow extends RunTotals {
  thread: string;
  runs: number;
  failed: number;
  /** The question of its first run, or else that run's name. */
  input: string;
  user: string | null;
  /** The service and the status are those of the thread's latest run. */
  service: string | null;
  status: Status;
  /** When its first and its latest run began, as ISO 8601 in UTC. */
  startTime: string;
  lastTime: string;
}

export interface ThreadList {
  threads: ThreadRow[];
  cursor: string | null;
}
