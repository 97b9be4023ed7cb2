import { compare } from "../text/compact.ts";
import { type TraceFacts, witnessOf } from "./facts.ts";
import { clip } from "../text/format.ts";
import type { TraceRecord } from "./summary.ts";
import type { Witness } from "./witness.ts";

/** How a run relates to earlier runs of its thread. */
export interface Relation {
  label: string;
  /** The trace whose question this run replaces. */
  replaces: string | null;
}

interface Turn {
  traceId: string;
  run: Witness;
}

/**
 * Whether a thread that holds this trace can have runs labelled "edit of" or "after a stop".
 * Other threads need not be read to label their runs.
 */
export function marksThread(facts: TraceFacts): boolean {
  const run = witnessOf(facts, "run");
  return run?.run === "stopped" || run?.branch !== undefined;
}

const relationsOfThread = new WeakMap<readonly TraceRecord[], Map<string, Relation>>();

/** The relation of one run of a thread. All are worked out together, once for each array. */
export function relationOf(traceId: string, thread: readonly TraceRecord[]): Relation | undefined {
  let relations = relationsOfThread.get(thread);
  if (!relations) relationsOfThread.set(thread, relations = relate(thread));
  return relations.get(traceId);
}

function relate(thread: readonly TraceRecord[]): Map<string, Relation> {
  const turns = thread.flatMap(({ traceId, facts }): Turn[] => {
    const run = witnessOf(facts, "run");
    // A witness with a level is a node, which stands in for a run span that has not arrived.
    return run && run.level === undefined ? [{ traceId, run }] : [];
  }).sort((a, b) => compare(a.run.start, b.run.start) || compare(a.traceId, b.traceId));

  const relations = new Map<string, Relation>();
  /** For each anchor: the latest question, and the latest on another branch than that one. */
  const asked = new Map<string, { last: Turn; rival?: Turn }>();
  turns.forEach((turn, index) => {
    const { input, resumed, anchor, branch } = turn.run;
    if (input === undefined || resumed !== undefined) return;
    let replaced: Turn | undefined;
    if (anchor !== undefined) {
      const earlier = asked.get(anchor);
      replaced = earlier?.last.run.branch === branch ? earlier?.rival : earlier?.last;
      asked.set(anchor, { last: turn, rival: replaced });
    }
    const previous = turns[index - 1];
    const label = previous?.run.run === "stopped" && (!replaced || replaced === previous)
      ? "after a stop"
      : replaced && `edit of ${clip(replaced.run.input!)}`;
    if (label) relations.set(turn.traceId, { label, replaces: replaced?.traceId ?? null });
  });
  return relations;
}
