// Which nodes and edges of its graphs a trace went through.
import { CLOCK_TICK } from "../reading/call_identity.ts";
import type { TreeRow } from "../span/tree.ts";
import { compare, cut, LIMITS } from "../text/compact.ts";
import { END, START } from "../text/diagram.ts";
import type { SpanOutline } from "./outline.ts";

type Row = TreeRow<SpanOutline>;
type Node = { name: string; id: string | null };

/**
 * Without a diagram, every pair of nodes in two supersteps counts as an edge, unless there are more
 * pairs than this.
 */
const MAX_GUESSED_EDGES = 100;

/** All of a trace's runs of one graph. */
export interface GraphPath {
  name: string;
  /** Each visited node, with its id in the diagram and its place among the trace's node totals. */
  nodes: [name: string, id: string | null, totals: number][];
  /** By the names of their nodes. An edge counts once for each superstep that it leads into. */
  edges: [from: string, to: string, count: number][];
}

/** The graph that a node belongs to. */
export function graphOf({ span, parent }: Row): string {
  return cut(span.graph ?? parent?.span.agent ?? parent?.span.name ?? "graph", LIMITS.name);
}

/**
 * Calls `take` for each edge that one run of a graph took. `visits` are the nodes under its span.
 * Between two supersteps, every edge of the diagram counts, as it does in the replay.
 */
export function visitEdges(
  visits: readonly Row[],
  { fromStart, toEnd }: { fromStart: boolean; toEnd: boolean },
  take: (from: string, to: string) => void,
): void {
  const known = visits[0].parent?.span.edges;
  const layers = supersteps(visits.map(({ span }) => span));
  if (fromStart) layers.unshift([{ name: START, id: START }]);
  if (toEnd) layers.push([{ name: END, id: END }]);
  for (let at = 1; at < layers.length; at++) {
    if (!known && layers[at - 1].length * layers[at].length > MAX_GUESSED_EDGES) continue;
    for (const from of layers[at - 1]) {
      for (const to of layers[at]) {
        if (!known || known.get(from.id)?.has(to.id)) take(from.name, to.name);
      }
    }
  }
}

/** The nodes of each superstep, each once. */
function supersteps(spans: SpanOutline[]): Node[][] {
  spans.sort((a, b) =>
    compare(a.start, b.start) || (a.node!.superstep ?? 0) - (b.node!.superstep ?? 0)
  );
  const layers: Node[][] = [];
  let layerEnd = 0n;
  spans.forEach(({ node, start, end }, at) => {
    const { name, superstep } = node!;
    const joins = at > 0 &&
      (superstep === null
        ? start + CLOCK_TICK < layerEnd
        : superstep === spans[at - 1].node!.superstep);
    if (!joins) layers.push([node!]);
    else if (!layers.at(-1)!.some((other) => other.name === name)) layers.at(-1)!.push(node!);
    if (!joins || end > layerEnd) layerEnd = end;
  });
  return layers;
}
