import { type Diagram, drawDiagram, type Edge } from "../graph/mermaid.ts";
import { END, START } from "../values/langchain_shapes.ts";

/** The `StateGraph` that a graph was compiled from. */
export interface Builder {
  nodes: Record<string, { ends?: string[]; errorHandlerNode?: string; isErrorHandler?: boolean }>;
  allEdges: Iterable<[string, string]>;
  branches: Record<string, Record<string, { ends?: Record<string, string> }>>;
}

/** Draws a compiled graph. One of the functional API has no builder, and a single node. */
export function diagramOf(builder: Builder | undefined, nodeNames: string[]): Diagram {
  const names = nodeNames.filter((name) => name !== START);
  const edges = builder
    ? declaredEdges(builder, names)
    : names.map((target) => ({ source: START, target }));
  // A node that leads nowhere ends the run.
  const sources = new Set(edges.map((edge) => edge.source));
  const exits = names.filter((name) => !sources.has(name)).map((source) => ({
    source,
    target: END,
  }));
  return drawDiagram(names, edges.concat(exits));
}

function declaredEdges({ nodes, allEdges, branches }: Builder, names: string[]): Edge[] {
  const edges: Edge[] = Array.from(allEdges, ([source, target]) => ({ source, target }));
  for (const [source, routers] of Object.entries(branches)) {
    for (const { ends } of Object.values(routers)) {
      if (ends) {
        for (const [key, target] of Object.entries(ends)) {
          edges.push({ source, target, label: key === END ? "END" : key });
        }
        continue;
      }
      for (const target of [...names, END]) {
        if (target === source || nodes[target]?.isErrorHandler) continue;
        edges.push({ source, target, possible: true });
      }
    }
  }
  for (const [source, { ends = [], errorHandlerNode }] of Object.entries(nodes)) {
    for (const target of ends.concat(errorHandlerNode ?? [])) {
      edges.push({ source, target, possible: true });
    }
  }
  return edges;
}
