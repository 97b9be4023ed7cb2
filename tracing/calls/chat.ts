import { type Attributes, SpanKind } from "@opentelemetry/api";
import { CANCELLED_EVENT } from "../attributes.ts";
import type { Scope } from "../scope.ts";
import { NestedUsage } from "../tokens/nested_usage.ts";
import { guarded } from "../warn.ts";
import { CallSpan, type CallStart, spanName, usesOpenInference } from "./call.ts";
import { ModelCall, type ModelRequest } from "./model_call.ts";

/** What is known of a model call when it starts. */
export interface ChatStart extends CallStart, ModelRequest {
  attributes?: Attributes;
}

/** The span of a call of a LangChain model, or of a provider's client. */
export class ChatSpan extends CallSpan {
  readonly call: ModelCall;
  readonly #operation: string;

  constructor(scope: Scope, start: ChatStart) {
    const { operation = "chat", model } = start;
    super({ ...scope, nestedUsage: new NestedUsage(scope.nestedUsage) }, {
      name: spanName(operation, model),
      kind: SpanKind.CLIENT,
      ...start,
    });
    this.#operation = operation;
    this.call = new ModelCall(this.recorder, start, usesOpenInference(scope));
  }

  yielded(chunk: unknown): void {
    if (this.recorder.open) this.call.addChunk(chunk);
  }

  returned(response: unknown, stopped = false): void {
    const isWhole = this.#recordReply(response);
    if (stopped && !isWhole) this.recorder.event(CANCELLED_EVENT);
    this.end();
  }

  override threw(error: unknown): void {
    this.#recordReply(undefined);
    super.threw(error);
  }

  /** Records the reply, and returns whether it has a finish reason. */
  #recordReply(response: unknown): boolean {
    if (!this.recorder.open) return false;
    const reply = guarded("record a model's reply", () => this.call.finish(response));
    if (reply?.model) this.recorder.span.updateName(spanName(this.#operation, reply.model));
    return reply?.choices?.some(({ finishReason }) => finishReason) ?? false;
  }
}
