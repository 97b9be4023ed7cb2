import { traceMethods } from "./agents/methods.ts";
import { ensureContextManager } from "./context_manager.ts";
import { startZeroConfig } from "./enable_tracing.ts";
import { adopt, isModelOrTool, isRunnable } from "./langchain/discovery.ts";
import { copyAgent, copyGraph, isAgent, isBuilder, isGraph } from "./langchain/graph.ts";
import type { InstrumentOptions } from "./scope.ts";
import { checkCaptureOptions } from "./values/capture.ts";
import { guarded, warnOnce } from "./warn.ts";

/**
 * Traces a graph or an object.
 *
 * A compiled LangGraph.js graph or a `createAgent` agent is copied, and the original stays
 * untraced. Each run of the copy is a span, with spans for its nodes, model calls and tool calls.
 *
 * Any other object is traced in place and returned: each call of a method is a span.
 *
 * @example
 * ```ts
 * const tracerProvider = configure({ serviceName: "my-app" });
 * const agent = instrument(graph, { tracerProvider });
 * await agent.invoke({ messages: ["Where is my order?"] });
 * ```
 */
export function instrument<T extends object>(target: T, options: InstrumentOptions = {}): T {
  if (typeof target !== "object" || target === null) {
    throw new TypeError(
      `Cannot instrument ${target === null ? "null" : `a ${typeof target}`}: pass a compiled ` +
        "graph, an agent or an object. For a class use @traced, and for a function withSpan()",
    );
  }
  if (isBuilder(target)) {
    throw new TypeError("Cannot instrument a graph that is not compiled: call compile() first");
  }
  checkCaptureOptions(options);
  ensureContextManager();
  const settings = { ...options };
  return guarded("instrument a graph or an object", () => {
    if (isGraph(target)) return copyGraph(target, settings) as T;
    if (isAgent(target)) return copyAgent(target, settings) as T;
    if (isRunnable(target)) return void traceRunnable(target);
    if (!settings.tracerProvider) startZeroConfig();
    traceMethods(target, settings);
  }) ?? target;
}

/** A model or a tool gets a span of its own kind when traced code calls it, not one a method. */
function traceRunnable(runnable: object): void {
  adopt(runnable);
  if (isModelOrTool(runnable)) return;
  warnOnce(
    "runnable",
    `a ${runnable.constructor.name} gets no span of its own: instrument the graph inside it, ` +
      "or call it in withSpan()",
  );
}
