// The hooks through which a rerun answers calls from a recording. testing/ implements them.
import type { Attributes, Context, SpanKind, Tracer } from "@opentelemetry/api";
import type { Interrupt } from "./control_flow.ts";
import type { Fields } from "./fields.ts";
import type { Capture } from "./values/capture.ts";

/**
 * Runs in place of a call, and returns its result or throws its error. `call` makes the real call.
 */
export type Interceptor = (call: () => unknown) => unknown;

/** A call that can record its request on a span in any scope, so that a rerun can compare it. */
export interface Described<Scope> {
  /** The call's capture settings, if they differ from those of the active scope. */
  capture?: Capture;
  describe(scope: Scope): { context: Context };
}

/** A run of a graph that is about to start. */
export interface GraphRun {
  tools: { name: string }[];
  isOutermost: boolean;
  input: unknown;
  config: Fields | undefined;
  threadId: unknown;
  /** Starts another run of the same graph. */
  start(input: unknown, config?: Fields): AsyncGenerator<unknown>;
}

/** What a rerun does with a run of a graph. */
export interface GraphWatch {
  /** The run to make instead of this one. */
  redirected?: AsyncGenerator<unknown>;
  onPause?(questions: Interrupt[]): void;
}

/** The hooks of a rerun. The scope's type is a parameter to avoid a circular import. */
export interface RerunHooks<Scope> {
  /** The tracer for code that has no provider of its own. */
  fallbackTracer: Tracer;
  /**
   * Is called when the span in `inside` starts, and returns the context for the code in that span.
   */
  enter(inside: Context, span: { name: string; attributes: Attributes; kind?: SpanKind }): Context;
  /** Patches a LangChain model to ask the active rerun, if any, before it asks its provider. */
  interceptModel(model: Fields): void;
  /** A request of a provider's client. `path` is such as `chat.completions.create`. */
  request(
    call: Described<Scope> & { client: Fields; path: string; send(options?: Fields): unknown },
  ): unknown;
  tool(
    call: Described<Scope> & { config?: unknown; hasArtifact?: boolean; isRefused?: boolean },
  ): Interceptor;
  retrieval(call: Described<Scope> & { hasScores?: boolean }): Interceptor;
  embeddings(call: Described<Scope> & { isList: boolean }): Interceptor;
  /** The work of a `withSpan`. */
  work(call: Described<Scope> & { name: string; work: object }): Interceptor;
  graphRun(run: GraphRun): GraphWatch;
}
