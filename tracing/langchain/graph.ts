// Makes the traced copy of a graph. Internals: `lg_is_pregel`, `_streamIterator`, `_runLoop`, `nodes`.
import { context } from "@opentelemetry/api";
import type { RunConfig } from "../context/run_config.ts";
import { activeRun, Run } from "../graph/run.ts";
import { activeScope, type InstrumentOptions, openScope } from "../scope.ts";
import { guarded } from "../warn.ts";
import { toolsAreTraced, traceClassOf, traceInstalledClasses } from "./discovery.ts";
import { type Builder, diagramOf } from "./edges.ts";
import { followLoop, type Loop } from "./loop.ts";
import { type GraphNode, traceNode } from "./nodes.ts";
import { warnUnexpected } from "./patch.ts";

interface Graph {
  name?: string;
  config?: RunConfig;
  builder?: Builder;
  checkpointer?: unknown;
  store?: unknown;
  nodes: Record<string, GraphNode>;
  withConfig(config: object): Graph;
  _streamIterator(input: unknown, config?: RunConfig): AsyncGenerator<unknown>;
  _runLoop(params: { loop: Loop }): Promise<void>;
}

/** What `createAgent` returns: a wrapper that builds its graph from its options. */
interface Agent {
  graph: Graph;
  options: { model?: unknown };
  withConfig?(config: object): Agent;
}

type Class<T> = new (...args: unknown[]) => T;

/** The untraced class behind a traced one, so that instrumenting twice traces once. */
const originals = new WeakMap<object, object>();

/** Whether a value is a compiled LangGraph graph. */
export function isGraph(value: object): boolean {
  return (value as { lg_is_pregel?: boolean }).lg_is_pregel === true;
}

/** Whether a value is a `createAgent` agent, as opposed to a user's class that holds a graph. */
export function isAgent(value: object): boolean {
  return "drawMermaidPng" in value && "options" in value &&
    isGraph(Object((value as never)["graph"]));
}

/** Whether a value is a `StateGraph` that has yet to be compiled. */
export function isBuilder(value: object): boolean {
  return "compile" in value && "addConditionalEdges" in value;
}

/** A traced copy of a compiled graph. */
export function copyGraph(graph: object, options: InstrumentOptions): object {
  const copy = (graph as Graph).withConfig({});
  traceInPlace(copy, options);
  return copy;
}

/** A traced copy of a `createAgent` agent. */
export function copyAgent(original: object, options: InstrumentOptions, config = {}): object {
  const agent = original as Agent;
  const { withConfig } = Object.getPrototypeOf(agent) as Agent;
  const copy = withConfig?.call(agent, config) ??
    new (agent.constructor as Class<Agent>)(agent.options);
  copy.graph.checkpointer = agent.graph.checkpointer;
  copy.graph.store = agent.graph.store;
  traceClassOf(agent.options.model);
  traceInPlace(copy.graph, options);
  if (!withConfig) return copy;
  return Object.defineProperty(copy, "withConfig", {
    configurable: true,
    writable: true,
    value: (config: object) => copyAgent(copy, options, config),
  });
}

function traceInPlace(graph: Graph, options: InstrumentOptions): void {
  if (typeof graph._streamIterator !== "function") return warnUnexpected("runs");
  if (typeof graph._runLoop !== "function") warnUnexpected("a run's states");
  const Base = (originals.get(graph.constructor) ?? graph.constructor) as Class<Graph>;
  const names = Object.keys(graph.nodes);
  const diagram = guarded("draw a graph", () => diagramOf(graph.builder, names));

  // It has to be a subclass, because `withConfig()` builds its result from the constructor.
  class Traced extends Base {
    override async *_streamIterator(input: unknown, config?: RunConfig): AsyncGenerator<unknown> {
      const threadId = config?.configurable?.thread_id ?? this.config?.configurable?.thread_id;
      const nested = config?.configurable?.__pregel_task_id !== undefined;
      const { redirected, onPause } = activeScope()?.rerun?.graphRun({
        tools: toolsOf(this),
        isOutermost: !nested && !activeRun(),
        input,
        config,
        threadId,
        start: (input, config) => this._streamIterator(input, config),
      }) ?? {};
      if (redirected) return yield* redirected;
      const run = guarded("start a run's span", () => {
        const scope = openScope(options);
        return scope && new Run(scope, {
          graphName: this.name ?? "LangGraph",
          diagram,
          input,
          threadId: threadId == null ? undefined : String(threadId),
          nested,
          signal: config?.signal,
          configs: [this.config, config],
          onPause,
        });
      });
      if (!run) return yield* super._streamIterator(input, config);
      // LangChain serialises a tool, which reveals its class to us, only if there is a callback
      // manager. An empty list of callbacks makes it create one.
      const watched = toolsAreTraced(this)
        ? config
        : { ...config, callbacks: config?.callbacks ?? [] };
      const chunks = super._streamIterator(input, watched);
      try {
        // The first step starts the loop, which keeps the context. Later ones only read its output.
        const first = await context.with(run.context, () => chunks.next());
        if (!first.done) yield first.value;
        yield* chunks;
      } catch (error) {
        guarded("end a run's span", () => run.endByThrow(error));
        throw error;
      } finally {
        await chunks.return(undefined);
        // Normally the loop has ended the run already. This covers a loop that was never followed.
        const status = run.interrupts.length > 0 ? "paused" : "completed";
        guarded("end a run's span", () => run.end(status));
      }
    }

    override _runLoop(params: { loop: Loop }): Promise<void> {
      const run = activeRun();
      const drive = (): Promise<void> => super._runLoop(params);
      return run ? followLoop(run, params.loop, drive) : drive();
    }
  }
  Object.defineProperty(Traced, "name", { value: Base.name });
  originals.set(Traced, Base);
  Object.setPrototypeOf(graph, Traced.prototype);
  graph.nodes = Object.fromEntries(names.map((name) => [name, traceNode(name, graph.nodes[name])]));

  traceClassOf(graph);
  traceInstalledClasses();
  for (const { bound } of Object.values(graph.nodes)) traceClassOf(bound);
  toolsOf(graph).forEach(traceClassOf);
}

/** The tools of a graph's `ToolNode`s. */
function toolsOf({ nodes }: Graph): { name: string }[] {
  return Object.values(nodes).flatMap(({ bound }) =>
    Array.isArray(bound?.tools) ? bound.tools : []
  );
}
