// Which nodes and edges of its graphs a trace went through.
import { CLOCK_TICK } from "../reading/call_identity.ts";
import type { TreeRow } from "../span/tree.ts";
import { compare, cut, LIMITS } from "../text/compact.ts";
import { END, START } from "../text/diagram.ts";
import type { SpanOutline } from "./outline.ts";

type Row = TreeRow<SpanOutline>;

/** Without a diagram, the edges between two wider supersteps would all be guesses. */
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
 * The edges that one run of a graph took, with repeats. `visits` are the nodes under its span.
 * Between two supersteps these are all the edges that its diagram has, as in the replay.
 */
export function edgesTaken(
  visits: readonly Row[],
  { fromStart, toEnd }: { fromStart: boolean; toEnd: boolean },
): [from: string, to: string][] {
  const known = visits[0].parent?.span.edges;
  const layers = supersteps(visits.map(({ span }) => span));
  if (fromStart) layers.unshift(new Map([[START, START]]));
  if (toEnd) layers.push(new Map([[END, END]]));
  const edges: [string, string][] = [];
  for (let at = 1; at < layers.length; at++) {
    if (!known && layers[at - 1].size * layers[at].size > MAX_GUESSED_EDGES) continue;
    for (const [from, fromId] of layers[at - 1]) {
      for (const [to, toId] of layers[at]) {
        if (known?.has(`${fromId} ${toId}`) ?? true) edges.push([from, to]);
      }
    }
  }
  return edges;
}

/** For each superstep, the diagram's id of each of its nodes, by name. */
function supersteps(spans: SpanOutline[]): Map<string, string | null>[] {
  spans.sort((a, b) =>
    compare(a.start, b.start) || (a.node!.superstep ?? 0) - (b.node!.superstep ?? 0)
  );
  const layers: Map<string, string | null>[] = [];
  let layerEnd = 0n;
  spans.forEach(({ node, start, end }, at) => {
    const { name, id, superstep } = node!;
    const joins = at > 0 &&
      (superstep === null
        ? start + CLOCK_TICK < layerEnd
        : superstep === spans[at - 1].node!.superstep);
    if (!joins) layers.push(new Map());
    if (!joins || end > layerEnd) layerEnd = end;
    layers.at(-1)!.set(name, id);
  });
  return layers;
}
