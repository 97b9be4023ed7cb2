import type { Attributes, Context, SpanKind } from "@opentelemetry/api";
import { ATTR } from "../attributes.ts";
import { readRunConfig } from "../context/run_config.ts";
import { controlFlow } from "../control_flow.ts";
import type { Observer } from "../observe/observe.ts";
import { SpanRecorder } from "../span_recorder.ts";
import type { Scope } from "../scope.ts";
import type { Interceptor } from "../rerun_hooks.ts";

/** What is known of any call when it starts. */
export interface CallStart {
  /** The object being called. Its calls of its own methods are part of the same span. */
  callee?: object;
  /** LangChain's config of the call, for its tags, metadata and name. */
  config?: unknown;
}

/** What a call's span starts with. */
export interface CallSpanStart extends CallStart {
  /** The span's name, or a function that makes it from LangChain's `runName`. */
  name: string | ((runName?: string) => string);
  /** The default `runName` of the call. It is not recorded, because the user did not choose it. */
  ownName?: string;
  attributes?: Attributes;
  kind?: SpanKind;
}

/**
 * The span of a call of a model, a tool or a retriever. In a graph, it ends no later than its node.
 */
export abstract class CallSpan implements Observer {
  readonly context: Context;
  readonly callee: object | undefined;
  intercept: Interceptor | undefined;
  protected readonly recorder: SpanRecorder;

  constructor(scope: Scope, start: CallSpanStart) {
    const { name, ownName, attributes, kind, callee, config } = start;
    const { parent, runName } = readRunConfig({ runName: ownName }, config);
    this.callee = callee;
    this.recorder = new SpanRecorder(
      { ...scope, call: this },
      typeof name === "string" ? name : name(runName),
      {
        [ATTR.runName]: runName === ownName ? undefined : runName,
        ...attributes,
        ...scope.node?.attributes,
      },
      { kind, parent },
    );
    this.context = this.recorder.context;
    scope.node?.openCalls?.add(this.recorder);
  }

  abstract returned(value: unknown): void;

  threw(error: unknown): void {
    if (!controlFlow(error)) this.recorder.fail(error);
    this.end();
  }

  protected end(): void {
    this.recorder.scope.node?.openCalls?.delete(this.recorder);
    this.recorder.end();
  }
}

/**
 * Whether a call uses OpenInference's attributes, as it does under a traced method or `withSpan`.
 */
export function usesOpenInference({ inWork, node }: Scope): boolean {
  return inWork === true && !node;
}

/** Returns a scope whose calls are not ended when their node ends. */
export function outlivingNode(scope: Scope): Scope {
  return { ...scope, node: scope.node && { attributes: scope.node.attributes } };
}

/** The name of a span in the GenAI conventions: its operation, and the model if that is known. */
export function spanName(operation: string, subject: string | undefined): string {
  return subject ? `${operation} ${subject}` : operation;
}
