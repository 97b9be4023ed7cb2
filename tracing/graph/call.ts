import { type Attributes, type Context, type SpanKind } from "@opentelemetry/api";
import { controlFlow } from "../langchain/signals.ts";
import type { Observer } from "../observe.ts";
import { Recording } from "../recording.ts";
import type { Scope } from "../scope.ts";

/** The span of a model or tool call. Inside a graph, it ends with its node at the latest. */
export abstract class CallSpan implements Observer {
  readonly context: Context;
  protected readonly recording: Recording;

  constructor(scope: Scope, name: string, attributes: Attributes, kind?: SpanKind) {
    this.recording = new Recording(scope, name, attributes, { kind });
    this.context = this.recording.context;
    if (!scope.node) return;
    this.recording.set(scope.node.attributes);
    scope.node.openCalls?.add(this.recording);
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
