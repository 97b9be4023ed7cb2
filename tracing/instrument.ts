import { isLangChainPart, traceStandalone } from "./agents/langchain_parts.ts";
import { traceMethods } from "./agents/methods.ts";
import { isClient, traceClient } from "./clients/client.ts";
import { ensureContextManager } from "./context/context_manager.ts";
import { startZeroConfig } from "./enable_tracing.ts";
import { copyAgent, copyGraph, isAgent, isBuilder, isGraph } from "./langchain/graph.ts";
import { checkInstrumentOptions, type InstrumentOptions } from "./scope.ts";
import { guarded } from "./warn.ts";

/**
 * Traces a graph, a provider's client, a part of LangChain or any other object.
 *
 * A compiled LangGraph.js graph or a `createAgent` agent is copied, and the original stays
 * untraced. Each run of the copy is a span, with spans for its nodes, model calls and tool calls.
 *
 * Anything else is traced in place and returned. A client of OpenAI's or Anthropic's SDK gives one
 * span for each model call. A LangChain chain, model, tool, retriever, vector store or embedding
 * model gives spans of its own kind. Of any other object, each call of a method is a span.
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
        "graph, an agent, a client or an object. For a class use @traced, and for a function withSpan()",
    );
  }
  if (isBuilder(target)) {
    throw new TypeError("Cannot instrument a graph that is not compiled: call compile() first");
  }
  checkInstrumentOptions("instrument()", options);
  ensureContextManager();
  const settings = { ...options };
  return guarded("instrument a graph or an object", () => {
    if (isGraph(target)) return copyGraph(target, settings) as T;
    if (isAgent(target)) return copyAgent(target, settings) as T;
    if (isLangChainPart(target)) return void traceStandalone(target, settings);
    if (!settings.tracerProvider) startZeroConfig();
    if (isClient(target)) traceClient(target, settings);
    else traceMethods(target, settings);
  }) ?? target;
}
