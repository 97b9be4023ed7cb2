// All the runs of one graph, on its diagram.
import { edgeName, inGraph, joinSearch, nameTerm } from "../search/terms.ts";
import { DiagramWriter, END, readEdges, START } from "../text/diagram.ts";
import { startMsOf, type TraceRecord } from "../trace/summary.ts";
import { countCaveats, figuresOf } from "./figures.ts";
import { Group, MAX_GROUPS, RunFacts, ScoreNames } from "./groups.ts";
import type { Period } from "./period.ts";
import type { Tally } from "./tally.ts";
import type { GraphMap } from "./views.ts";

interface Edge {
  count: number;
  runs: number;
}

export class GraphTally implements Tally {
  readonly readsDetails = true;
  runs = 0;
  /** That of the newest run, whose diagram is the one to draw. */
  service: string | null = null;
  readonly #nodes = new Map<string, { id: string | null; group: Group }>();
  readonly #edges = new Map<string, Map<string, Edge>>();
  readonly #run = new RunFacts();
  readonly #scoreNames = new ScoreNames();
  #newestMs = -Infinity;
  #parts = 0;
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
      if (!node && this.#parts++ < MAX_GROUPS) {
        this.#nodes.set(name, node = { id, group: new Group(this.#scoreNames) });
      }
      if (node && isNewest) node.id = id ?? node.id;
      node?.group.addCalls(nodeTotals[place], run);
    }
    for (const [from, to, count] of path.edges) {
      const edge = this.#edges.get(from)?.get(to);
      if (edge) [edge.count, edge.runs] = [edge.count + count, edge.runs + 1];
      else if (this.#parts++ < MAX_GROUPS) {
        this.#edges.set(from, (this.#edges.get(from) ?? new Map()).set(to, { count, runs: 1 }));
      }
    }
  }

  caveats(): string[] {
    return countCaveats("node and edge", this.#cutRuns, this.#parts > MAX_GROUPS);
  }

  /** `sent` is the graph's own diagram, if it has one. `q` has the search's period in it. */
  describe(q: string, sent: string | null): NonNullable<GraphMap["graph"]> {
    const taken = [...this.#edges].flatMap(([from, targets]) =>
      Array.from(targets, ([to, edge]) => ({ from, to, ...edge }))
    ).sort((a, b) => b.count - a.count);
    const { diagram, idOf } = this.#onDiagram(sent, taken) ?? this.#draw(taken);
    const drawn = Map.groupBy(readEdges(diagram), ({ from, to }) => `${from} ${to}`);
    const search = (filter: string, name: string): string =>
      joinSearch(nameTerm(filter, inGraph(this.name, name)), q);
    return {
      name: this.name,
      runs: this.runs,
      q: joinSearch(nameTerm("graph", this.name), q),
      diagram,
      nodes: Array.from(this.#nodes, ([name, { group }]) => ({
        name,
        id: idOf(name),
        ...figuresOf(group),
        runs: group.runs,
        q: search("node", name),
        errorsQ: search("node.failed", name),
      })).sort((a, b) => b.totalMs - a.totalMs),
      edges: taken.map((edge) => ({
        ...edge,
        ids: drawn.get(`${idOf(edge.from)} ${idOf(edge.to)}`)?.map(({ id }) => id) ?? [],
        q: search("edge", edgeName(edge.from, edge.to)),
      })),
    };
  }

  /** An earlier version of the graph may have had edges that this one lacks. They are added. */
  #onDiagram(sent: string | null, taken: readonly { from: string; to: string }[]): Drawn | null {
    const hasIds = this.#nodes.values().every(({ id }) => id !== null && /^\w+$/.test(id));
    if (sent === null || !hasIds) return null;
    const idOf = (name: string): string =>
      this.#nodes.get(name)?.id ?? (name === START ? START : END);
    const own = new Set(readEdges(sent).map(({ from, to }) => `${from} -.-> ${to}`));
    const added = taken.map(({ from, to }) => `${idOf(from)} -.-> ${idOf(to)}`)
      .filter((line) => !own.has(line));
    return { diagram: [sent, ...added].join("\n  "), idOf };
  }

  #draw(taken: readonly { from: string; to: string }[]): Drawn {
    const writer = new DiagramWriter();
    const idOf = (name: string): string =>
      !this.#nodes.has(name) && (name === START || name === END) ? name : writer.node(name, "box");
    for (const name of this.#nodes.keys()) idOf(name);
    for (const { from, to } of taken) writer.edge(idOf(from), idOf(to));
    return { diagram: writer.toString(), idOf };
  }
}

interface Drawn {
  diagram: string;
  idOf(name: string): string;
}
