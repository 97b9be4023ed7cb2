// The models, tools, nodes, sources and prompts of a trace, which the statistics across runs are
// made of.
import type { SpanSpend } from "../span/span.ts";
import type { TreeRow } from "../span/tree.ts";
import { LIMITS } from "../text/compact.ts";
import { toMillis } from "../text/format.ts";
import type { Call } from "./calls.ts";
import { graphOf, type GraphPath, visitEdges } from "./graph_paths.ts";
import { ask, type SpanOf, type SpanOutline } from "./outline.ts";
import { NO_SPEND, totalTokens, UNKNOWN_SPEND } from "./spend.ts";
import { Adder, type Totals } from "./totals.ts";

type Row = TreeRow<SpanOutline>;

/** For each list, how many characters of names a row may hold. */
const MAX_CHARACTERS = {
  model: 6_000,
  tool: 20_000,
  node: 20_000,
  source: 12_000,
  prompt: Infinity,
};
/** Each name counts as this many characters more than it has. */
const PER_NAME = 12;
/** Past this many bins in a list, the times of further names are left out. */
const MAX_BINS = 6_000;

export type ActivityList = keyof typeof MAX_CHARACTERS;
const LISTS = Object.keys(MAX_CHARACTERS) as ActivityList[];

export interface Activity {
  /** The finished calls by name. A tool's or a node's spend is that of the model calls inside. */
  modelTotals: readonly Totals[];
  toolTotals: readonly Totals[];
  /** Nodes of one name in two graphs have totals of their own. */
  nodeTotals: readonly Totals[];
  /** The outermost first. */
  graphs: readonly GraphPath[];
  sources: readonly string[];
  /** The versions of its system prompts. */
  prompts: readonly string[];
  /** The digests of its resources' attribute keys, or `null` if those are not known. */
  resourceKeys: readonly number[] | null;
  /** The lists that were cut at their limits. Edges count as part of the nodes' list. */
  cutLists: readonly ActivityList[];
}

/** Rows share it, which spares memory and the work of storing it. */
const NONE: readonly never[] = [];

const NO_ACTIVITY: Activity = {
  modelTotals: NONE,
  toolTotals: NONE,
  nodeTotals: NONE,
  graphs: NONE,
  sources: NONE,
  prompts: NONE,
  resourceKeys: null,
  cutLists: NONE,
};

/** The activity of a row that was made by rules which did not record it. */
export const UNKNOWN_ACTIVITY: Activity = { ...NO_ACTIVITY, cutLists: LISTS };

/** Keeps one list within its limits. */
class ListBudget {
  isExceeded = false;
  #characters: number;
  #bins = MAX_BINS;

  constructor(readonly list: ActivityList) {
    this.#characters = MAX_CHARACTERS[list];
  }

  take(characters: number, isBelowLimit = true): boolean {
    const fits = isBelowLimit && characters + PER_NAME <= this.#characters;
    if (fits) this.#characters -= characters + PER_NAME;
    else this.isExceeded = true;
    return fits;
  }

  totalsOf(adders: readonly [name: string | null, Adder][]): readonly Totals[] {
    if (adders.length === 0) return NONE;
    return adders.map(([name, adder]) => {
      const totals = adder.totals(name);
      if ((this.#bins -= totals.bins.length / 2) < 0) {
        [totals.bins, totals.totalMs, this.isExceeded] = [[], 0, true];
      }
      return totals;
    });
  }
}

/** The totals of the tools and nodes that enclose a span, each once. */
type Enclosing = readonly Adder[];

/** `isResumed` and `hasCompleted` tell how the trace as a whole began and ended. */
export function activityOf(
  rows: readonly Row[],
  calls: readonly Call[],
  spanOf: SpanOf,
  { outer, isResumed, hasCompleted }: {
    outer: SpanOutline | undefined;
    isResumed: boolean;
    hasCompleted: boolean;
  },
): Activity {
  const resourceKeys = resourceKeysOf(rows);
  if (calls.length === 0 && rows.every(({ span }) => !span.node && !span.sources)) {
    return { ...NO_ACTIVITY, resourceKeys };
  }
  const budgets = LISTS.map((list) => new ListBudget(list));
  const [forModels, forTools, forNodes, forSources, forPrompts] = budgets;
  const models = new NamedAdders(forModels, LIMITS.models);
  const tools = new NamedAdders(forTools, LIMITS.tools);
  let graphs: GraphTotals | undefined;
  let sources: Set<string> | undefined;
  const around: Enclosing[] = [];
  let next = 0;
  for (const row of rows) {
    const { span, depth } = row;
    const call = calls[next]?.span === span ? calls[next++] : undefined;
    const outside = around[depth] = depth > 0 ? around[depth - 1] : NONE;
    if (span.open) continue;
    for (const source of span.sources ?? NONE) {
      sources ??= new Set();
      if (!sources.has(source) && forSources.take(source.length, sources.size < LIMITS.sources)) {
        sources.add(source);
      }
    }
    const adder = span.node
      ? (graphs ??= new GraphTotals(forNodes)).adderOf(row)
      : span.kind === "tool"
      ? call && tools.adderOf(span.tool)
      : call && models.adderOf(call.model);
    if (!adder) continue;
    const isTimed = span.start !== 0n && span.end >= span.start;
    adder.addOne(span.error !== undefined, isTimed ? toMillis(span.end - span.start) : null);
    if (span.kind === "model") {
      const spend = call!.spend ?? (span.isRefused ? NO_SPEND : UNKNOWN_SPEND);
      addCall(adder, spend);
      for (const other of outside) addCall(other, spend);
    } else if (!outside.includes(adder)) around[depth] = [...outside, adder];
  }

  const paths = graphs?.paths((run) => ({
    fromStart: run === outer ? !isResumed : !run?.isResuming,
    toEnd: run === outer && run !== undefined ? hasCompleted : hasEndedWell(run),
  })) ?? NONE;
  const prompts = promptsOf(rows, calls, spanOf, forPrompts);
  const modelTotals = forModels.totalsOf([...models.adders]);
  const toolTotals = forTools.totalsOf([...tools.adders]);
  const nodeTotals = forNodes.totalsOf(graphs?.adders ?? NONE);
  const cut = budgets.filter(({ isExceeded }) => isExceeded);
  return {
    modelTotals,
    toolTotals,
    nodeTotals,
    graphs: paths,
    sources: sources?.size ? [...sources].sort() : NONE,
    prompts,
    resourceKeys,
    cutLists: cut.length > 0 ? cut.map(({ list }) => list) : NONE,
  };
}

function addCall(adder: Adder, spend: SpanSpend): void {
  adder.addSpend(spend, totalTokens(spend) === null, spend.cost === null);
}

function hasEndedWell(run: SpanOutline | undefined): boolean {
  return run !== undefined && !run.open && run.error === undefined && !run.isInterrupted &&
    !run.isAborted &&
    (run.outcome ?? "completed") === "completed";
}

class NamedAdders {
  readonly adders = new Map<string | null, Adder>();
  #names = 0;

  constructor(private readonly budget: ListBudget, private readonly limit: number) {}

  adderOf(name: string | undefined): Adder {
    const { adders, budget, limit } = this;
    const isKept = name !== undefined &&
      (adders.has(name) || budget.take(name.length, this.#names++ < limit));
    const key = isKept ? name : null;
    return adders.get(key) ?? adders.set(key, new Adder()).get(key)!;
  }
}

interface Graph {
  nodes: Map<string, { id: string | null; place: number }>;
  /** The visits of each of its runs, by the id of the run's span. */
  runs: Map<string | null, Row[]>;
}

class GraphTotals {
  readonly adders: [name: string | null, Adder][] = [];
  readonly #graphs = new Map<string, Graph>();
  #unnamed: Adder | undefined;

  constructor(private readonly budget: ListBudget) {}

  adderOf(row: Row): Adder {
    const { name, id } = row.span.node!;
    const graphName = graphOf(row);
    let graph = this.#graphs.get(graphName);
    if (!graph && this.budget.take(graphName.length)) {
      this.#graphs.set(graphName, graph = { nodes: new Map(), runs: new Map() });
    }
    const { parentSpanId } = row.span;
    if (graph && !graph.runs.get(parentSpanId)?.push(row)) graph.runs.set(parentSpanId, [row]);
    let node = graph?.nodes.get(name);
    if (graph && !node && this.budget.take(2 * name.length + (id?.length ?? 0))) {
      graph.nodes.set(name, node = { id, place: this.adders.push([name, new Adder()]) - 1 });
    }
    if (node) return this.adders[node.place][1];
    if (!this.#unnamed) this.adders.push([null, this.#unnamed = new Adder()]);
    return this.#unnamed;
  }

  paths(
    endsOf: (run: SpanOutline | undefined) => Parameters<typeof visitEdges>[1],
  ): readonly GraphPath[] {
    if (this.#graphs.size === 0) return NONE;
    return [...this.#graphs].map(([name, { nodes, runs }]) => {
      const edges: GraphPath["edges"] = [];
      const targetsOf = new Map<string, Map<string, GraphPath["edges"][number]>>();
      const take = (from: string, to: string): void => {
        const targets = targetsOf.get(from) ?? targetsOf.set(from, new Map()).get(from)!;
        const edge = targets.get(to);
        if (edge) edge[2]++;
        else if (this.budget.take(from.length + to.length)) {
          targets.set(to, edges[edges.push([from, to, 1]) - 1]);
        }
      };
      for (const visits of runs.values()) visitEdges(visits, endsOf(visits[0].parent?.span), take);
      return {
        name,
        nodes: [...nodes].map(([name, { id, place }]) => [name, id, place]),
        edges,
      };
    });
  }
}

/**
 * The versions of the system prompts. Reading one may mean parsing the call's whole history, so only
 * the first call of each agent or node to each model is read.
 */
function promptsOf(
  rows: readonly Row[],
  calls: readonly Call[],
  spanOf: SpanOf,
  budget: ListBudget,
): readonly string[] {
  const asked: [model: string | undefined, caller: string | undefined][] = [];
  const versions: string[] = [];
  const callers: (string | undefined)[] = [];
  let next = 0;
  for (const { span, depth } of rows) {
    const call = calls[next]?.span === span ? calls[next++] : undefined;
    const caller = callers[depth] = span.node?.name ?? span.agent ?? callers[depth - 1];
    if (!call || span.kind !== "model" || span.open) continue;
    // While a trace grows, its latest call has no parent yet, and is seldom a new caller's.
    if (asked.some((pair) => pair[0] === call.model && (!caller || pair[1] === caller))) continue;
    if (!budget.take(0, asked.push([call.model, caller]) <= LIMITS.prompts)) break;
    let version = promptOf(span, spanOf);
    for (const repeat of call.repeats) version ??= promptOf(repeat, spanOf);
    if (version && !versions.includes(version)) versions.push(version);
  }
  return versions.length > 0 ? versions.sort() : NONE;
}

/**
 * The call's own messages are tried first, because looking for attached ones takes a read of the
 * store.
 */
function promptOf(span: SpanOutline, spanOf: SpanOf): string | null | undefined {
  const own = ask(span, "ownPrompt", spanOf);
  return own === undefined ? ask(span, "prompt", spanOf) : own;
}

function resourceKeysOf(rows: readonly Row[]): readonly number[] | null {
  let keys = rows[0].span.sender.keys;
  for (let at = 1; at < rows.length; at++) {
    const own = rows[at].span.sender.keys;
    if (own === rows[at - 1].span.sender.keys || own.every((key) => keys.includes(key))) continue;
    keys = [...new Set([...keys, ...own])];
    if (keys.length > LIMITS.resourceKeys) return null;
  }
  return keys.length > LIMITS.resourceKeys ? null : keys;
}
