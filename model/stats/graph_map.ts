// Adds up the runs of one graph, node by node and edge by edge, and draws them on its diagram.
import { edgeName, inGraph, joinSearch, nameTerm } from "../search/terms.ts";
import { DiagramWriter, END, nodeLabel, readEdges, START } from "../text/diagram.ts";
import { counted, formatCost, formatCount, formatMillis } from "../text/format.ts";
import { startMsOf, type TraceRecord } from "../trace/summary.ts";
import { countCaveats, figuresOf } from "./figures.ts";
import { Group, MAX_GROUPS, RunFacts, ScoreNames } from "./groups.ts";
import type { Period } from "./period.ts";
import type { Tally } from "./tally.ts";
import type { Figures, GraphMap } from "./views.ts";

interface Edge {
  count: number;
  runs: number;
}

export class GraphTally implements Tally {
  readonly readsDetails = true;
  runs = 0;
  /** The service of the newest run, whose diagram is the one to draw. */
  service: string | null = null;
  readonly #nodes = new Map<string, { id: string | null; group: Group }>();
  readonly #edges = new Map<string, Map<string, Edge>>();
  readonly #run = new RunFacts();
  readonly #scoreNames = new ScoreNames();
  #newestMs = -Infinity;
  #nodesAndEdges = 0;
  #cutRuns = 0;

  constructor(readonly period: Period, readonly name: string) {}

  add(record: TraceRecord): void {
    if (record.cutLists.includes("node")) this.#cutRuns++;
    const path = record.graphs.find(({ name }) => name === this.name);
    if (!path) return;
    this.runs++;
    const run = this.#run.of(record, startMsOf(record));
    const isNewest = run.startMs > this.#newestMs;
    if (isNewest) [this.#newestMs, this.service] = [run.startMs, record.service];
    const { nodeTotals } = record;
    for (const [name, id, place] of path.nodes) {
      let node = this.#nodes.get(name);
      if (!node && this.#nodesAndEdges++ < MAX_GROUPS) {
        this.#nodes.set(name, node = { id, group: new Group(this.#scoreNames) });
      }
      if (node && isNewest) node.id = id ?? node.id;
      node?.group.addCalls(nodeTotals[place], run);
    }
    for (const [from, to, count] of path.edges) {
      const edge = this.#edges.get(from)?.get(to);
      if (edge) {
        edge.count += count;
        edge.runs++;
      } else if (this.#nodesAndEdges++ < MAX_GROUPS) {
        this.#edges.set(from, (this.#edges.get(from) ?? new Map()).set(to, { count, runs: 1 }));
      }
    }
  }

  caveats(): string[] {
    return countCaveats("node and edge", this.#cutRuns, this.#nodesAndEdges > MAX_GROUPS);
  }

  /** `sent` is the graph's own diagram, if it has one. `q` has the search's period in it. */
  describe(q: string, sent: string | null): NonNullable<GraphMap["graph"]> {
    const search = (filter: string, name: string): string =>
      joinSearch(nameTerm(filter, inGraph(this.name, name)), q);
    const writer = new DiagramWriter();
    const nodes = Array.from(this.#nodes, ([name, { group }]) => {
      const figures = figuresOf(group);
      const id = writer.node(name, "box", notesOn(figures));
      const links = { q: search("node", name), errorsQ: search("node.failed", name) };
      return { name, id, ...figures, runs: group.runs, ...links };
    });
    const idOf = (name: string): string =>
      !this.#nodes.has(name) && (name === START || name === END) ? name : writer.node(name, "box");
    const edges = this.#allEdges(sent ?? "").map(({ from, to, count, runs }) => {
      const look = count > 0 ? { label: formatCount(count) } : { isDotted: true };
      const id = writer.edge(idOf(from), idOf(to), look);
      return { from, to, id, count, runs, q: search("edge", edgeName(from, to)) };
    });
    return {
      name: this.name,
      runs: this.runs,
      q: joinSearch(nameTerm("graph", this.name), q),
      diagram: writer.toString(),
      nodes: nodes.sort((a, b) => b.totalMs - a.totalMs),
      edges: edges.sort((a, b) => b.count - a.count),
    };
  }

  /**
   * Returns the diagram's edges in its order, and then any that only earlier versions of the graph
   * had.
   */
  #allEdges(diagram: string): (Edge & { from: string; to: string })[] {
    const names = new Map(Array.from(this.#nodes, ([name, { id }]) => [id, name]));
    const nameOf = (id: string): string =>
      names.get(id) ?? names.set(id, nodeLabel(diagram, id)).get(id)!;
    const edges = new Map<string, Edge & { from: string; to: string }>();
    const put = (from: string, to: string, edge: Edge): unknown =>
      edges.set(JSON.stringify([from, to]), { from, to, ...edge });
    for (const { from, to } of readEdges(diagram)) {
      put(nameOf(from), nameOf(to), { count: 0, runs: 0 });
    }
    for (const [from, targets] of this.#edges) {
      for (const [to, edge] of targets) put(from, to, edge);
    }
    return [...edges.values()];
  }
}

function notesOn({ count, errors, p50Ms, cost, ...bounds }: Figures): string[] {
  return [
    counted(count, "visit"),
    errors > 0 && `${formatCount(errors)} failed`,
    p50Ms !== null && formatMillis(p50Ms),
    cost !== null && formatCost(cost, bounds),
  ].filter((note) => note !== false);
}
