import { compare } from "../text/compact.ts";
import { spanKind } from "../reading/fields.ts";
import {
  type Interrupt,
  isResuming,
  neverReturned,
  NODESTEP,
  readInterrupts,
  runOutcome,
} from "../conventions/nodestep.ts";
import { hasFailed, type SpanError, spanError } from "../conventions/open_telemetry.ts";
import { valueAt } from "../reading/read_span.ts";
import { textAt, toCount } from "../conventions/values.ts";
import { type Edge, END, readEdges, START } from "../text/diagram.ts";
import { isRunning, type Span } from "../span/span.ts";
import { withValues } from "./step_values.ts";
import { groupSteps, markEdges, nodesOf, readStep, type Step } from "./steps.ts";
import type { Status } from "../trace/summary.ts";
import { ancestor, spanTree, type TreeRow } from "../span/tree.ts";

/** A run on its graph, as plain data. */
export interface Run {
  /** The run's span, which a live run may still lack. `null` when an inferred run has none. */
  spanId: string | null;
  /** The run that called this one. */
  parentRunSpanId: string | null;
  graphName: string | null;
  /** Mermaid source. Unless the run is inferred, it comes from the sender and is untrusted. */
  diagram: string | null;
  inferred: boolean;
  live: boolean;
  status: Status;
  /** The diagram id of the node that a live run is in, when the spans tell. */
  currentNode: string | null;
  steps: Step[];
  /** The ids of the edges on which a completed run reached END. */
  endEdges: string[];
  /**
   * The run span's own interrupts and error. A pause between two nodes, or an error in a router,
   * belongs to no step.
   */
  interrupts: Interrupt[];
  error: SpanError | null;
}

export interface RunOptions {
  /** A child run to show in place of the outermost one. */
  runSpanId?: string;
  /** The diagram of an earlier run of the graph, for a live run whose own has not arrived. */
  borrowedDiagram?: string | null;
  /** The `spanTree` of the spans, if the caller has it already. */
  tree?: readonly TreeRow[];
}

/**
 * The outermost traced graph run among a trace's spans, or `null` when there is none.
 *
 * @example
 * const run = findRun(spans) ?? inferRun(spans);
 */
export function findRun(spans: readonly Span[], options: RunOptions = {}): Run | null {
  const located = locateRun(spans, options);
  if (!located) return null;
  const { rows, spanId, row, nodes } = located;
  const own = row?.span;

  const live = own ? isRunning(own) : !spans.some(({ marks }) => marks?.abandoned);
  const nodeSpans = nodes.map(({ node }) => node.span);
  const steps = nodes.map(({ node }) =>
    readStep(
      node,
      attributeText(node.span, NODESTEP.nodeName)!,
      attributeText(node.span, NODESTEP.mermaidId),
      isRun,
    )
  );
  const groups = groupSteps(
    steps,
    (index) => nodes[index].number !== null && nodes[index].number === nodes[index - 1].number,
  );
  const interrupts = own ? readInterrupts(own) : [];
  refineSteps(steps, nodeSpans, interrupts, live);
  if (own && interrupts.length === 0 && runOutcome(own) === "paused") {
    steps.forEach((step, index) => {
      const isLast = step.group === groups.length - 1 && step.status === "completed";
      if (isLast && neverReturned(nodeSpans[index])) step.status = "paused";
    });
  }

  const graphName = attributeText(own, NODESTEP.graphName) ??
    attributeText(nodeSpans[0], NODESTEP.graphName);
  const diagram = attributeText(own, NODESTEP.diagram) ?? options.borrowedDiagram ?? null;
  const edges = readEdges(diagram ?? "");
  const fromStart = !own || !isResuming(own);
  const endEdges = markEdges(groups, edges, fromStart);
  const status = live
    ? "running"
    : own && !own.open
    ? runOutcome(own) ?? (hasFailed(own) ? "failed" : "completed")
    : "stopped";
  const last = groups.length > 0 ? nodesOf(groups.at(-1)!) : new Set(fromStart ? [START] : []);
  const current = live && [
    nodesOf(steps.filter((step) => step.status === "running")),
    callingNodes(rows, spanId, graphName),
    successors(last, edges),
  ].find((ids) => ids.size > 0);

  return withValues<Run>({
    spanId,
    parentRunSpanId: ancestor(row, isRun)?.span.spanId ?? null,
    graphName,
    diagram,
    inferred: false,
    live,
    status,
    currentNode: current && current.size === 1 ? [...current][0] : null,
    steps,
    endEdges: status === "completed" ? endEdges : [],
    interrupts,
    error: own ? spanError(own) : null,
  }, {
    update: (index) => valueAt(nodeSpans[index], NODESTEP.update),
    before: (index) => valueAt(nodeSpans[index], NODESTEP.before),
    shared: (index) => valueAt(nodeSpans[index], NODESTEP.shared),
    finalState: () => own ? valueAt(own, NODESTEP.after) : null,
  });
}

/** The span ids of the steps that `findRun` would give, without the cost of reading their calls. */
export function findStepIds(spans: readonly Span[]): string[] | undefined {
  return locateRun(spans)?.nodes.map(({ node }) => node.span.spanId);
}

interface LocatedRun {
  rows: readonly TreeRow[];
  spanId: string;
  /** The run's own row, unless its span has not arrived. */
  row: TreeRow | undefined;
  /** Its nodes in order, each with the number of its superstep. */
  nodes: { node: TreeRow; number: number | null }[];
}

function locateRun(
  spans: readonly Span[],
  { runSpanId, tree }: RunOptions = {},
): LocatedRun | null {
  if (!spans.some((span) => isNode(span) || hasDiagram(span))) return null;
  const rows = tree ?? spanTree(spans);
  const spanId = runSpanId ?? outermostRunId(rows);
  if (!spanId) return null;
  const row = rows.find(({ span }) => span.spanId === spanId);
  const nodes = rows.filter(({ span }) => span.parentSpanId === spanId && isNode(span))
    .map((node) => ({ node, number: toCount(node.span.attributes.get(NODESTEP.step)) }))
    .sort((a, b) =>
      compare(a.node.span.start, b.node.span.start) || (a.number ?? 0) - (b.number ?? 0) ||
      compare(a.node.span.spanId, b.node.span.spanId)
    );
  const isGraphRun = row ? hasDiagram(row.span) || (row.span.open && isRun(row)) : nodes.length > 0;
  return isGraphRun ? { rows, spanId, row, nodes } : null;
}

function attributeText(span: Span | undefined, key: string): string | null {
  return (span && textAt(span.attributes, key)) ?? null;
}

function isNode(span: Span): boolean {
  return span.attributes.has(NODESTEP.nodeName) && attributeText(span, NODESTEP.nodeName) !== null;
}

function hasDiagram(span: Span): boolean {
  return span.attributes.has(NODESTEP.diagram);
}

function isRun({ span }: TreeRow): boolean {
  return spanKind(span) === "run";
}

/** The first run span, unless a node whose run span has not arrived started before it. */
function outermostRunId(rows: readonly TreeRow[]): string | null {
  let first: TreeRow | undefined;
  for (const row of rows) {
    const { span, parent, depth } = row;
    const fits = isNode(span)
      ? !parent && span.parentSpanId !== null
      : hasDiagram(span) || (span.open && isRun(row));
    if (!fits) continue;
    if (!first || (compare(span.start, first.span.start) || depth - first.depth) < 0) first = row;
  }
  if (!first) return null;
  return isNode(first.span) ? first.span.parentSpanId : first.span.spanId;
}

/**
 * Adds to the steps what only the whole run shows: its interrupts, retries, and nodes that never
 * ended.
 */
function refineSteps(steps: Step[], spans: Span[], interrupts: Interrupt[], live: boolean): void {
  const taskOf = new Map(steps.map((step, i) => [step, attributeText(spans[i], NODESTEP.taskId)]));
  const lastOfTask = new Map(steps.map((step) => [taskOf.get(step), step]));
  const onSteps = new Set(steps.flatMap((step) => step.interrupts.map(({ key }) => key)));
  for (const interrupt of interrupts) {
    if (onSteps.has(interrupt.key)) continue;
    const step = lastOfTask.get(interrupt.taskId ?? "") ??
      lastOfTask.get(interrupt.key?.split("/")[0] ?? "");
    step?.interrupts.push(interrupt);
    if (step && step.status !== "failed") step.status = "paused";
  }
  for (const group of Map.groupBy(steps, (step) => step.group).values()) {
    // The attempts of a retried node share its superstep, but follow one another.
    const tasks = Map.groupBy(group, (step) => taskOf.get(step) ?? step);
    for (const attempts of tasks.values()) {
      attempts.forEach((step, index) => {
        step.attempt = index + 1;
        step.parallel = tasks.size > 1;
      });
    }
  }
  // A node whose end never arrived did not outlive its run.
  if (!live) { for (const step of steps) if (step.status === "running") step.status = "stopped"; }
}

/** The nodes whose calls have arrived ahead of the node's own span. */
function callingNodes(rows: readonly TreeRow[], runId: string, graph: string | null): Set<string> {
  return new Set(rows.flatMap(({ span, parent }) => {
    if (parent || span.parentSpanId === runId || isNode(span)) return [];
    return attributeText(span, NODESTEP.graphName) === graph
      ? attributeText(span, NODESTEP.mermaidId) ?? []
      : [];
  }));
}

function successors(nodes: ReadonlySet<string>, edges: readonly Edge[]): Set<string> {
  return new Set(edges.flatMap(({ from, to }) => nodes.has(from) && to !== END ? to : []));
}
