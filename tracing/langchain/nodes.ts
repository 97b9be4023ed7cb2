// Gives each attempt at a node a span. Internals: `getNode()`, `bound` and `__pregel_task_id`.
import type { RunConfig } from "../context/run_config.ts";
import { NodeSpan } from "../graph/node.ts";
import { activeRun } from "../graph/run.ts";
import { traceCall } from "../observe/observe.ts";
import { activeScope } from "../scope.ts";
import { START } from "../values/langchain_shapes.ts";
import { warnUnexpected } from "./patch.ts";

interface Runnable {
  invoke(input: unknown, config?: RunConfig): Promise<unknown>;
  /** In a node's sequence, the node's own function; the writers and routers follow it. */
  first?: Runnable;
}

/** A node of a compiled graph. */
export interface GraphNode {
  bound: Runnable & { tools?: unknown };
  timeout?: unknown;
  getNode(): Runnable | undefined;
}

const tracedNodes = new WeakSet<object>();

/** A node that records its attempts in the run that is active. `node` itself is not changed. */
export function traceNode(name: string, node: GraphNode): GraphNode {
  if (name === START || tracedNodes.has(node)) return node;
  if (typeof node.getNode !== "function") {
    warnUnexpected("nodes");
    return node;
  }
  const { bound } = node;
  const reporting = withInvoke(bound, async (input, config) => {
    const result = await bound.invoke(input, config);
    activeScope()?.node?.functionReturned?.(result);
    return result;
  });
  const start = (input: unknown, config?: RunConfig): NodeSpan | undefined => {
    const run = activeRun();
    return run &&
      new NodeSpan(run, { name, input, config, hasTimeout: node.timeout !== undefined });
  };

  const traced: GraphNode = Object.create(node);
  tracedNodes.add(traced);
  traced.getNode = () => {
    const runnable = node.getNode();
    if (!runnable) return undefined;
    const invoke = runnable.invoke.bind(runnable);
    const tracedInvoke: Runnable["invoke"] = (input, config) =>
      traceCall(() => start(input, config), () => invoke(input, config));
    if (runnable.first !== bound) return withInvoke(runnable, tracedInvoke);
    // LangGraph makes a new sequence for each task, so changing it affects nothing else.
    runnable.first = reporting;
    runnable.invoke = tracedInvoke;
    return runnable;
  };
  return traced;
}

function withInvoke(runnable: Runnable, invoke: Runnable["invoke"]): Runnable {
  return Object.create(runnable, { invoke: { value: invoke } });
}
