import { ModelCall } from "../calls/model_call.ts";
import { messagesOf } from "../calls/request.ts";
import { recordValue } from "../calls/value.ts";
import { type Fields, firstText, withoutEmpty } from "../fields.ts";
import type { SpanRecorder } from "../span_recorder.ts";
import { type Usage, usageOf } from "../tokens/usage.ts";
import { isMessage } from "../values/langchain_shapes.ts";
import { guarded } from "../warn.ts";
import type { MethodSource } from "./method_source.ts";
import { WorkSpan } from "./work.ts";

/**
 * The span of a `withSpan` around a model call. An input or a result that is not a conversation is
 * recorded as a plain value.
 */
export class LlmSpan extends WorkSpan {
  readonly expectsStream = true;
  readonly #call: ModelCall;
  /** The latest token counts in any chunk. They are used when the assembled reply has none. */
  #usage: Usage = {};
  #hasReply = false;

  constructor(recorder: SpanRecorder, source: MethodSource, { model, input }: Fields) {
    super(recorder, source);
    const given = typeof input === "string" || Array.isArray(input) ? { input } : Object(input);
    const request = messagesOf(given).length > 0 ? given : {};
    if (request !== given) recordValue(recorder, "input", input);
    this.#call = new ModelCall(recorder, { model: firstText(model, given.model), request }, true);
  }

  override yielded(chunk: unknown): void {
    this.#noteShape(chunk);
    this.noteForm("stream");
    this.#usage = { ...this.#usage, ...withoutEmpty(usageOf(chunk)) };
    if (!this.#call.addChunk(chunk)) super.yielded(chunk);
  }

  override threw(error: unknown): void {
    this.#recordReply(undefined);
    super.threw(error);
  }

  override returned(response: unknown): void {
    this.#noteShape(response);
    this.#recordReply(response);
    super.returned(response);
  }

  /** A stream has the shape of its first chunk. */
  #noteShape(response: unknown): void {
    if (this.forms?.has("stream")) return;
    guarded("record a result", () => this.noteForm(shapeOf(response)));
  }

  #recordReply(response: unknown): void {
    guarded("record a result", () => {
      const usage = { ...this.#usage, ...withoutEmpty(usageOf(response)) };
      this.#hasReply = this.#call.finish(response, usage).choices !== undefined;
    });
  }

  protected override recordOutput(value: unknown): void {
    if (!this.#hasReply) super.recordOutput(value);
  }
}

/**
 * Names the API that a response or a stream's first chunk comes from. The span keeps only the
 * messages, so a rerun needs this name to rebuild the response.
 */
function shapeOf(response: unknown): string {
  if (typeof response === "string") return "text";
  if (isMessage(response)) return "langchain";
  const { choices, type, object }: Fields = Object(response);
  if (choices) return "chat";
  if (object === "response" || /^response\./.test(type)) return "responses";
  return type === "message" || type === "message_start" ? "anthropic" : "other";
}
