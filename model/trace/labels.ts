import { clip } from "../text/format.ts";
import { type Relation, statusAt, type StoredSummary, type TraceRecord } from "./summary.ts";

/**
 * Whether a thread that holds this trace can have runs labelled "edit of" or "after a stop".
 * Other threads need not be read to label their runs.
 */
export function marksThread({ turn, status, branch, heartbeatMs }: StoredSummary): boolean {
  const mayStop = status === "stopped" || (status === "running" && heartbeatMs !== null);
  return turn !== null && (mayStop || branch !== null);
}

/** Only a run that asks a new question gets a label, or is replaced by an edit. */
export function isQuestion({ turn, resumed }: StoredSummary): boolean {
  return turn === "question" && resumed === null;
}

/**
 * By trace id, how the runs of a thread relate to earlier ones. The thread is oldest first. For one
 * run it is enough to give the turn before it, and the latest question at its anchor on another branch.
 */
export function relate(thread: readonly TraceRecord[], now: number): Map<string, Relation> {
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
    const label =
      previous && statusAt(previous, now) === "stopped" && (!replaced || replaced === previous)
        ? "after a stop"
        : replaced && `edit of ${clip(replaced.input ?? "")}`;
    if (label) relations.set(turn.traceId, { label, replaces: replaced?.traceId ?? null });
  });
  return relations;
}

export const PAUSE_STATES = ["waiting", "answered"] as const;
export type PauseState = typeof PAUSE_STATES[number];

/** What became of a pause. One that its thread went on from without an answer has no state. */
export function pauseAfter(
  pause: StoredSummary,
  oldestFirst: readonly Pick<StoredSummary, "startUs" | "resumed" | "turn" | "isVerdict">[],
): PauseState | undefined {
  // An edit of the state, or a verdict, leaves the question open.
  const next = oldestFirst.find(({ startUs, resumed, turn, isVerdict }) =>
    startUs > pause.startUs && !isVerdict && (resumed !== null || turn !== "other")
  );
  return next === undefined ? "waiting" : next.resumed === null ? undefined : "answered";
}
