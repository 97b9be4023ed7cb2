// The places at which a rerun answers calls from a recording. testing/ implements them.
import type { Attributes, Context, SpanKind, Tracer } from "@opentelemetry/api";
import type { Interrupt } from "./control_flow.ts";
import type { Fields } from "./fields.ts";
import type { Capture } from "./values/capture.ts";

/** Gives a call's result or throws its error. `call` makes it for real. */
export type Instead = (call: () => unknown) => unknown;

/** A call that can write what it asks for on a span in any scope. */
export interface Described<Scope> {
  /** What the scope of the call keeps, if that is not the active scope. */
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

/** What becomes of a run of a graph. */
export interface GraphWatch {
  /** The run that takes its place. */
  redirected?: AsyncGenerator<unknown>;
  onPause?(questions: Interrupt[]): void;
}

/** Answers for what lies outside the program. It takes the type of scope that hands it down. */
export interface StandIn<Scope> {
  /** Records spans when nothing else would. */
  spareTracer: Tracer;
  /** Hears of the span that `inside` has, and gives the context for what runs in that span. */
  enter(inside: Context, span: { name: string; attributes: Attributes; kind?: SpanKind }): Context;
  /** Has a LangChain model ask the rerun that is active, if any, before it asks its provider. */
  takeOver(model: Fields): void;
  /** A request of a provider's client. `path` is such as `chat.completions.create`. */
  request(
    call: Described<Scope> & { client: Fields; path: string; send(options?: Fields): unknown },
  ): unknown;
  tool(
    call: Described<Scope> & { config?: unknown; hasArtifact?: boolean; isRefused?: boolean },
  ): Instead;
  retrieval(call: Described<Scope> & { hasScores?: boolean }): Instead;
  embeddings(call: Described<Scope> & { isList: boolean }): Instead;
  /** The work of a `withSpan`. */
  work(call: Described<Scope> & { name: string; work: object }): Instead;
  graphRun(run: GraphRun): GraphWatch;
}
