import { spanType, toolName } from "../reading/fields.ts";
import type { Interrupt } from "../conventions/nodestep.ts";
import { hasFailed, type SpanError, spanError } from "../conventions/open_telemetry.ts";
import { spanInterrupts, spanStatus } from "../reading/read_span.ts";
import { type Edge, END, START } from "../text/diagram.ts";
import { durationMsOf } from "../reading/span_view.ts";
import type { Status } from "../trace/summary.ts";
import { type TreeRow, walk } from "../span/tree.ts";

/** One visit to a node. It holds no large value: `stepValues` reads those. */
export interface Step {
  node: string;
  mermaidId: string | null;
  spanId: string;
  /** From 0. Neighbouring steps of one superstep share a group. */
  group: number;
  /** Other steps of its group ran beside it. */
  parallel: boolean;
  /** From 1. Above that, the node is being retried. */
  attempt: number;
  status: Status;
  /** `null` while it is running, and when its times cannot be true. */
  durationMs: number | null;
  failedTools: string[];
  /** The ids of the diagram's edges that led to it. */
  edges: string[];
  interrupts: Interrupt[];
  error: SpanError | null;
  /** Span ids of its model and tool calls, without those of its child runs. */
  calls: string[];
  /** Span ids of the sub-agents and child graphs that it ran. Each works as a `runSpanId`. */
  childRuns: string[];
}

/**
 * Reads a step, which `groupSteps` later puts in a group. `isRun` tells which spans have a graph
 * view of their own.
 */
export function readStep(
  row: TreeRow,
  node: string,
  mermaidId: string | null,
  isRun: (row: TreeRow) => boolean,
): Step {
  const { span } = row;
  const step: Step = {
    node,
    mermaidId,
    spanId: span.spanId,
    group: 0,
    parallel: false,
    attempt: 1,
    status: spanStatus(span),
    durationMs: durationMsOf(span),
    failedTools: [],
    edges: [],
    interrupts: spanInterrupts(span),
    error: spanError(span),
    calls: [],
    childRuns: [],
  };

  /**
   * The spans inside a tool call. A tool that fails there is not counted among the step's failed
   * tools.
   */
  const inTool = new Set<TreeRow | null>();
  walk([row], (inner) => {
    if (inner !== row && isRun(inner)) {
      step.childRuns.push(inner.span.spanId);
      return false;
    }
    const type = inner.span.marks?.repeats ? "other" : spanType(inner.span);
    if (type === "model" || type === "tool") step.calls.push(inner.span.spanId);
    if (type === "tool" && hasFailed(inner.span) && !inTool.has(inner.parent)) {
      step.failedTools.push(toolName(inner.span));
    }
    if (type === "tool" || inTool.has(inner.parent)) inTool.add(inner);
    return true;
  });
  return step;
}

/** Numbers the groups, given whether each step belongs with the one before it. */
export function groupSteps(steps: Step[], joinsPrevious: (index: number) => boolean): Step[][] {
  const groups: Step[][] = [];
  steps.forEach((step, index) => {
    if (index === 0 || !joinsPrevious(index)) groups.push([]);
    step.group = groups.length - 1;
    groups[step.group].push(step);
  });
  for (const step of steps) step.parallel = groups[step.group].length > 1;
  return groups;
}

export function nodesOf(group: readonly Step[]): Set<string> {
  return new Set(group.flatMap((step) => step.mermaidId ?? []));
}

/** Gives each step the edges from the group before it, and returns the last group's to END. */
export function markEdges(groups: Step[][], edges: readonly Edge[], fromStart: boolean): string[] {
  const between = Map.groupBy(edges, ({ from, to }) => `${from} ${to}`);
  let sources = new Set(fromStart ? [START] : []);
  const taken = (to: string | null) =>
    [...sources].flatMap((from) => between.get(`${from} ${to ?? ""}`) ?? []).map(({ id }) => id);
  for (const group of groups) {
    for (const step of group) step.edges = taken(step.mermaidId);
    sources = nodesOf(group);
  }
  return taken(END);
}
