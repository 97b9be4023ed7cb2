// LangGraph has no branch ids and keeps no run ids, so both are read off a thread's checkpoints.
import { RecentMap } from "../recent_map.ts";

/** A run's place in its thread. */
export interface Lineage {
  runId: string;
  /** The run that took the input; a resume keeps that of the run it continues. */
  rootRunId: string;
  branchId: string;
}

/** The fields of a checkpoint that give its ancestry. Ids sort by time. */
export interface Checkpoint {
  id: string;
  parentId?: string;
  /** Whether it took a run's input. Its id is then that run's id. */
  tookInput: boolean;
}

/** What a run inherits from the checkpoint that it starts on. */
export interface Inheritance {
  rootRunId?: string;
  branchId: string;
  /** Whether the checkpoint already has a child, so that the run opens a branch. */
  forks: boolean;
}

/** The branch of a thread that was never forked. */
export const MAIN_BRANCH = "main";

const REMEMBERED_THREADS = 10_000;

/**
 * By the checkpoint on which a run ended, what the next run inherits. It saves reading the history.
 */
export const threadHeads: Map<string, Inheritance> = new RecentMap(REMEMBERED_THREADS);

/** A branch is named after the nearest ancestor that is not its parent's first child. */
export function inherit(startId: string, history: Checkpoint[]): Inheritance {
  const byId = new Map<string | undefined, Checkpoint>();
  const firstChild = new Map<string | undefined, string>();
  for (const checkpoint of history) {
    const { id, parentId } = checkpoint;
    byId.set(id, checkpoint);
    if (parentId && id <= (firstChild.get(parentId) ?? id)) firstChild.set(parentId, id);
  }
  let rootRunId: string | undefined;
  let branchId: string | undefined;
  for (let at = byId.get(startId); at; at = byId.get(at.parentId)) {
    byId.delete(at.id);
    if (at.tookInput) rootRunId ??= at.id;
    if (at.parentId && firstChild.get(at.parentId) !== at.id) branchId ??= at.id;
  }
  return { rootRunId, branchId: branchId ?? MAIN_BRANCH, forks: firstChild.has(startId) };
}
