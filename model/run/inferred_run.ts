import { callName, CLOCK_TICK, superstep } from "../reading/call_identity.ts";
import type { SpanType } from "../conventions/convention.ts";
import { hidesFailure, spanHalt, spanType } from "../reading/fields.ts";
import { wasSent } from "../conventions/lang_graph.ts";
import { NODESTEP } from "../conventions/nodestep.ts";
import { hasFailed, spanError } from "../conventions/open_telemetry.ts";
import { fieldValue, valueAt } from "../reading/read_span.ts";
import { asValue, spanInput, spanOutput } from "../reading/span_content.ts";
import { DiagramWriter, END, readEdges, START } from "../text/diagram.ts";
import type { Run, RunOptions } from "./run.ts";
import { isRunning, type Span } from "../span/span.ts";
import { breakpointAfter } from "../trace/pause.ts";
import type { ValueReader } from "../span/value_reader.ts";
import { withValues } from "./step_values.ts";
import { groupSteps, markEdges, nodesOf, readStep, type Step } from "./steps.ts";
import { ancestor, byStart, spanTree, type TreeRow, walk } from "../span/tree.ts";

/** Between two wider groups every edge is a guess, and there would be too many to read. */
const MAX_CROSSING_EDGES = 100;

type Types = ReadonlyMap<TreeRow, SpanType>;

/**
 * A run on a graph drawn from the spans themselves: LangGraph's nodes where they were traced,
 * else the agents, model calls and tools. `null` when the trace has none of those.
 *
 * @example
 * const run = findRun(spans) ?? inferRun(spans);
 */
export function inferRun(
  spans: readonly Span[],
  { runSpanId, tree: rows = spanTree(spans) }: Pick<RunOptions, "runSpanId" | "tree"> = {},
): Run | null {
  const types = new Map(rows.map(withType));
  const isRun = runTest(rows, types);
  const start = rows.find(({ span }) => span.spanId === runSpanId);
  if (runSpanId !== undefined && !start) return null;
  let { own, visits } = findVisits(rows, types, isRun, start);
  if (visits.length === 0) return null;
  const sharesState = visits.every((row) => types.get(row) === "node");
  if (sharesState && visits[0].parent === visits.at(-1)!.parent) own = visits[0].parent ?? own;

  const writer = new DiagramWriter();
  const steps = visits.map((row) => {
    const type = types.get(row)!;
    const name = nodeName(row.span, type);
    const shape = type === "model" ? "round" : type === "agent" || type === "run" ? "frame" : "box";
    // A tool call under a model call is a step of its own.
    const step = readStep(
      type === "model" ? { ...row, children: [] } : row,
      name,
      writer.node(name, shape),
      isRun,
    );
    if (isRun(row)) step.childRuns = [row.span.spanId];
    return step;
  });
  const groups = groupSteps(steps, joinsPrevious(visits, types));
  const outer = (own ?? ancestor(visits[0], (row) => !row.parent))?.span;
  const live = (outer && isRunning(outer)) || steps.some((step) => step.status === "running");
  const endsBadly = steps.at(-1)!.status === "failed";
  const failed = outer ? hasFailed(outer) || (endsBadly && hidesFailure(outer)) : endsBadly;
  const last = visits.at(-1)!;
  const router = last.children.findLast((row) => types.get(row) === "other");
  const paused = groups.at(-1)!.some((step) => step.status === "paused") ||
    (sharesState && outer && !spanHalt(outer) &&
      breakpointAfter(last.span, router?.span, () => outer) !== undefined);
  const halt = paused ? "paused" : spanHalt(outer ?? last.span);
  const isAbandoned = (outer ?? last.span).marks?.abandoned;
  const status = live
    ? "running"
    : isAbandoned
    ? "stopped"
    : failed
    ? "failed"
    : halt ?? "completed";
  drawEdges(writer, groups, status === "completed");
  const diagram = writer.toString();
  const running = [...nodesOf(steps.filter((step) => step.status === "running"))];

  return withValues<Run>({
    spanId: own?.span.spanId ?? null,
    parentRunSpanId: runSpanId ? ancestor(own, isRun)?.span.spanId ?? null : null,
    graphName: own ? nodeName(own.span, "agent") : null,
    diagram,
    inferred: true,
    live,
    status,
    currentNode: running.length === 1 ? running[0] : null,
    steps,
    endEdges: markEdges(groups, readEdges(diagram), true),
    interrupts: [],
    error: outer ? spanError(outer) : null,
  }, {
    update(index) {
      const { span, parent } = visits[index];
      return asValue(spanOutput(span, { parent: parent?.span }));
    },
    before: (index) => asValue(spanInput(visits[index].span)),
    shared: (index) => valueAt(visits[index].span, NODESTEP.shared),
    isSent: (index) => wasSent(visits[index].span),
    finalState: sharesState ? () => own ? fieldValue(own.span, "output") : null : undefined,
  });
}

/** The span ids of the steps that `inferRun` would give, without the cost of reading the steps. */
export async function inferStepIds(spans: readonly Span[], reader: ValueReader): Promise<string[]> {
  const rows = await reader.read(() => spanTree(spans));
  const types = new Map(await reader.map(rows, withType));
  const { visits } = await reader.read(() => findVisits(rows, types, runTest(rows, types)));
  return visits.map(({ span }) => span.spanId);
}

/** The steps inside `own`, or inside the trace. A lone run is entered, and its steps are given. */
function findVisits(
  rows: readonly TreeRow[],
  types: Types,
  isRun: (row: TreeRow) => boolean,
  own?: TreeRow,
): { own: TreeRow | undefined; visits: TreeRow[] } {
  let visits = visitsIn(own?.children ?? rows.filter((row) => !row.parent), types);
  while (visits.length === 1 && isRun(visits[0])) {
    own = visits[0];
    visits = visitsIn(own.children, types);
  }
  return { own, visits };
}

/** A span that records a call again is no step. */
function withType(row: TreeRow): [TreeRow, SpanType] {
  return [row, row.span.marks?.repeats ? "other" : spanType(row.span)];
}

/** An agent or graph is a run of its own when there is something to show inside it. */
function runTest(rows: readonly TreeRow[], types: Types): (row: TreeRow) => boolean {
  const busy = new Set<TreeRow | null>();
  for (const row of rows.toReversed()) {
    if (types.get(row) !== "other" || busy.has(row)) busy.add(row.parent);
  }
  return (row) => {
    const type = types.get(row);
    if (type === "agent" || type === "run") return busy.has(row);
    // LangGraph gives a child graph the place of the node that runs it, and often its name.
    return (type === "other" || type === "node") &&
      row.children.some((child) =>
        types.get(child) === "node" && child.span.name !== row.span.name
      );
  };
}

function visitsIn(rows: readonly TreeRow[], types: Types): TreeRow[] {
  const visits: TreeRow[] = [];
  walk(rows, (row) => {
    const type = types.get(row);
    if (type !== "other") visits.push(row);
    return type === "other" || type === "model";
  });
  const order = new Map<TreeRow, number>();
  for (const row of visits) {
    const number = superstep(row.span, types.get(row));
    if (number !== null) order.set(row, number);
  }
  return visits.sort((a, b) => {
    if (a.span.start !== b.span.start) return byStart(a.span, b.span);
    if (a.parent === b || b.parent === a) return a.depth - b.depth;
    return (order.get(a) ?? 0) - (order.get(b) ?? 0) || byStart(a.span, b.span);
  });
}

function joinsPrevious(visits: readonly TreeRow[], types: Types): (index: number) => boolean {
  let groupEnd = visits[0].span.end;
  return (index) => {
    const [before, row] = [visits[index - 1], visits[index]];
    const type = types.get(row);
    const number = superstep(row.span, type);
    const together = type === "tool" && row.span.start === before.span.start;
    const joins = type === types.get(before) &&
      (number === null
        ? together || before.span.open || row.span.start + CLOCK_TICK < groupEnd
        : number === superstep(before.span, type) && row.parent === before.parent);
    if (!joins || row.span.end > groupEnd) groupEnd = row.span.end;
    return joins;
  };
}

function nodeName(span: Span, type: SpanType): string {
  const name = callName(span, type);
  // A failed call names the model that was asked for, and the others its dated version.
  return type === "model" ? name.replace(/-20\d\d-?\d\d-?\d\d$/, "") : name;
}

function drawEdges(writer: DiagramWriter, groups: readonly Step[][], ends: boolean): void {
  const layers = [[START], ...groups.map((group) => [...nodesOf(group)]), ends ? [END] : []];
  layers.slice(1).forEach((targets, index) => {
    const sources = layers[index];
    const isWide = sources.length * targets.length > MAX_CROSSING_EDGES;
    sources.forEach((from, i) => {
      for (const to of isWide && i > 0 ? targets.slice(0, 1) : targets) writer.edge(from, to);
    });
  });
}
