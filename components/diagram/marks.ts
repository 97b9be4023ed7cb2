import type { RunOutline } from "../graph/replay_data.ts";
import { END, START } from "../../model/text/diagram.ts";
import { formatCount } from "../../model/text/format.ts";
import type { Status } from "../../model/trace/summary.ts";

/** Where a part of the diagram is in the replay. A part that the run never touched has none. */
export type Phase = "ahead" | "past" | "parallel" | "current";

export interface Visits {
  /** The numbers of the steps that visited the node, counted from 1. */
  numbers: number[];
  /** What went wrong in the latest visit where anything did. */
  trouble?: Status | "warning";
}

export function visitsByNode({ steps }: RunOutline): Map<string | null, Visits> {
  const nodes = new Map<string | null, Visits>();
  steps.forEach(({ mermaidId, status, failedTools }, index) => {
    const visits = nodes.get(mermaidId) ?? { numbers: [] };
    visits.numbers.push(index + 1);
    if (status !== "completed" && status !== "running") visits.trouble = status;
    else if (failedTools.length > 0) visits.trouble = "warning";
    nodes.set(mermaidId, visits);
  });
  return nodes;
}

/**
 * Gives "1, 3", or a count such as "×40" for more than three numbers. A longer badge would cover the
 * arrows into its node.
 */
export function badgeText(numbers: readonly number[]): string {
  return numbers.length > 3 ? `×${formatCount(numbers.length)}` : numbers.join(", ");
}

interface Phases {
  nodes: Map<string | null, Phase>;
  edges: Map<string, Phase>;
}

export function phasesAt({ steps, endEdges }: RunOutline, index: number): Phases {
  const phases: Phases = { nodes: new Map(), edges: new Map() };
  function mark(phase: Phase, applies: (at: number) => boolean): void {
    steps.forEach((step, at) => {
      if (!applies(at)) return;
      phases.nodes.set(step.mermaidId, phase);
      for (const edge of step.edges) phases.edges.set(edge, phase);
    });
  }
  mark("ahead", (at) => at > index);
  mark("past", (at) => at < index);
  mark("parallel", (at) => steps[at].parallel && steps[at].group === steps[index].group);
  mark("current", (at) => at === index);

  if (steps[0]?.edges.length) phases.nodes.set(START, "past");
  const atEnd = index === steps.length - 1 ? "past" : "ahead";
  for (const edge of endEdges) phases.edges.set(edge, atEnd);
  if (endEdges.length > 0) phases.nodes.set(END, atEnd);
  return phases;
}
