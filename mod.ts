/**
 * Records what an AI agent did as OpenTelemetry spans: LangGraph.js graphs node by node, plain
 * classes method by method, and the calls of LangChain's parts and of OpenAI's and Anthropic's
 * clients. Runs on Deno and on Node 20 and later.
 *
 * @example
 * ```ts
 * import { configure, instrument } from "nodeartifact";
 *
 * const agent = instrument(graph, { tracerProvider: configure({ serviceName: "my-app" }) });
 * await agent.invoke({ messages: ["Where is order A-1001?"] });
 * ```
 *
 * @module
 */
export { noTrace, traced } from "./tracing/agents/decorators.ts";
export { type SpanOptions, withSpan, type WorkKind } from "./tracing/agents/with_span.ts";
export { configure, type ConfigureOptions } from "./tracing/configure.ts";
export {
  currentTrace,
  type TraceInfo,
  type TraceListener,
} from "./tracing/context/current_trace.ts";
export { type ContextOptions, withContext } from "./tracing/context/with_context.ts";
export { enableTracing, flushTraces, type TracingOptions } from "./tracing/enable_tracing.ts";
export type { Delivery, Exporter } from "./tracing/export/exporter.ts";
export * as exporters from "./tracing/export/exporters.ts";
export { instrument } from "./tracing/instrument.ts";
export type { ResourceOptions } from "./tracing/provider.ts";
export type { InstrumentOptions } from "./tracing/scope.ts";
export { score, type ScoreOptions } from "./tracing/scores/score.ts";
export { getSession, setSession, withSession } from "./tracing/context/session.ts";
export type { CaptureOptions } from "./tracing/values/capture.ts";
