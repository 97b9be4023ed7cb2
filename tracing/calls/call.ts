import type { Attributes, Context, SpanKind } from "@opentelemetry/api";
import { ATTR } from "../attributes.ts";
import { readRunConfig } from "../context/run_config.ts";
import { controlFlow } from "../control_flow.ts";
import type { Observer } from "../observe.ts";
import { Recording } from "../recording.ts";
import type { Scope } from "../scope.ts";
import type { Instead } from "../stand_in.ts";

/** What is known of any call when it starts. */
export interface CallStart {
  /** The object that is called, so that its inner calls of itself are not traced again. */
  callee?: object;
  /** LangChain's config of the call, for its tags, metadata and name. */
  config?: unknown;
}

/** The start of a call's span. */
export interface CallSpanStart extends CallStart {
  /** Gets the name that the caller gave this one run, if any. */
  name: string | ((runName?: string) => string);
  /** The run name that LangChain gives the call by itself, and hands down to what it calls. */
  ownName?: string;
  attributes?: Attributes;
  kind?: SpanKind;
}

/** The span of a call: of a model, a tool, a retriever. In a graph it ends with its node at the latest. */
export abstract class CallSpan implements Observer {
  readonly context: Context;
  readonly callee: object | undefined;
  instead: Instead | undefined;
  protected readonly recording: Recording;

  constructor(scope: Scope, start: CallSpanStart) {
    const { name, ownName, attributes, kind, callee, config } = start;
    const { parent, runName } = readRunConfig({ runName: ownName }, config);
    this.callee = callee;
    this.recording = new Recording(
      { ...scope, call: this },
      typeof name === "string" ? name : name(runName),
      {
        [ATTR.runName]: runName === ownName ? undefined : runName,
        ...attributes,
        ...scope.node?.attributes,
      },
      { kind, parent },
    );
    this.context = this.recording.context;
    scope.node?.openCalls?.add(this.recording);
  }

  abstract returned(value: unknown): void;

  threw(error: unknown): void {
    if (!controlFlow(error)) this.recording.fail(error);
    this.end();
  }

  protected end(): void {
    this.recording.scope.node?.openCalls?.delete(this.recording);
    this.recording.end();
  }
}

/** Under an agent's method or `withSpan`, LangChain's calls are written as NOOA writes its own. */
export function usesOpenInference({ inWork, node }: Scope): boolean {
  return inWork === true && !node;
}

/** `scope` for a call that may go on after its node has ended, and still ends by itself. */
export function outlivingNode(scope: Scope): Scope {
  return { ...scope, node: scope.node && { attributes: scope.node.attributes } };
}

/** The name of a span in the GenAI conventions: its operation, and the model if that is known. */
export function spanName(operation: string, subject: string | undefined): string {
  return subject ? `${operation} ${subject}` : operation;
}
