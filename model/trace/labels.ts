import { clip } from "../text/format.ts";
import type { Relation, StoredSummary, TraceRecord } from "./summary.ts";

/**
 * Whether a thread that holds this trace can have runs labelled "edit of" or "after a stop".
 * Other threads need not be read to label their runs.
 */
export function marksThread({ turn, status, branch }: StoredSummary): boolean {
  return turn !== null && (status === "stopped" || branch !== null);
}

/** Only a run that asks a new question gets a label, or is replaced by an edit. */
export function isQuestion({ turn, resumed }: StoredSummary): boolean {
  return turn === "question" && resumed === null;
}

/**
 * By trace id, how the runs of a thread relate to earlier ones. The thread is oldest first. For one
 * run it is enough to give the turn before it, and the latest question at its anchor on another branch.
 */
export function relate(thread: readonly TraceRecord[]): Map<string, Relation> {
  const turns = thread.filter(({ turn }) => turn !== null);
  const relations = new Map<string, Relation>();
  /** For each anchor: the latest question, and the latest on another branch than that one. */
  const asked = new Map<string, { last: TraceRecord; rival?: TraceRecord }>();
  turns.forEach((turn, index) => {
    if (!isQuestion(turn)) return;
    let replaced: TraceRecord | undefined;
    if (turn.anchor !== null) {
      const earlier = asked.get(turn.anchor);
      replaced = earlier?.last.branch === turn.branch ? earlier.rival : earlier?.last;
      asked.set(turn.anchor, { last: turn, rival: replaced });
    }
    const previous = turns[index - 1];
    const label = previous?.status === "stopped" && (!replaced || replaced === previous)
      ? "after a stop"
      : replaced && `edit of ${clip(replaced.input ?? "")}`;
    if (label) relations.set(turn.traceId, { label, replaces: replaced?.traceId ?? null });
  });
  return relations;
}
