import { ATTR } from "../attributes.ts";
import type { Fields } from "../fields.ts";
import type { SpanRecorder } from "../span_recorder.ts";
import type { Usage } from "../tokens/usage.ts";
import { MappedList } from "../values/plain.ts";
import { guarded } from "../warn.ts";
import { genAiMessage } from "./messages.ts";
import { recordMessages } from "./record_messages.ts";
import { type Choice, readReply, type Reply } from "./reply.ts";
import { messagesOf, recordRequest } from "./request.ts";
import { type StreamedReply, streamedReply } from "./streamed_reply.ts";

/** What is known of a model call when it starts. */
export interface ModelRequest {
  operation?: "chat" | "text_completion";
  model?: string;
  provider?: string;
  /** The provider's request. Its conversation may be in any form that `genAiMessage` reads. */
  request: Fields;
}

/**
 * Writes one model call on a span, with the attributes of OpenTelemetry's GenAI conventions.
 * `openInference` adds those of OpenInference. The span's scope must have its own `nestedUsage`.
 */
export class ModelCall {
  readonly #recorder: SpanRecorder;
  readonly #openInference: boolean;
  readonly #startedAt = performance.now();
  #streaming = false;
  #stream: StreamedReply | undefined;

  constructor(recorder: SpanRecorder, start: ModelRequest, openInference: boolean) {
    const { operation = "chat", model, provider, request } = start;
    this.#recorder = recorder;
    this.#openInference = openInference;
    recorder.set({
      [ATTR.operation]: operation,
      [ATTR.requestModel]: model,
      [ATTR.provider]: recorder.scope.providerName ?? provider,
      ...openInference && { [ATTR.kind]: "LLM", [ATTR.model]: model },
    });
    guarded("record a model's request", () => {
      const messages = messagesOf(request);
      if (messages.length > 0) {
        recordMessages(recorder, "input", new MappedList(messages, genAiMessage), openInference);
      }
      recordRequest(recorder, request);
    });
  }

  /** Notes that the reply has begun to arrive. */
  startStreaming(): void {
    if (this.#streaming) return;
    this.#streaming = true;
    this.#recorder.set({
      [ATTR.stream]: true,
      "gen_ai.response.time_to_first_chunk": (performance.now() - this.#startedAt) / 1000,
    });
  }

  /** Adds the next chunk to the reply. Returns false if the chunk is in no known format. */
  addChunk(chunk: unknown): boolean {
    this.startStreaming();
    this.#stream ??= streamedReply(chunk);
    this.#stream?.add(chunk as Fields);
    return this.#stream !== undefined;
  }

  /**
   * Records the streamed reply, or else `response`. `stated` is the usage for a reply that has
   * none.
   */
  finish(response?: unknown, stated: Usage = {}): Reply {
    const recorder = this.#recorder;
    const reply = readReply(this.#stream?.response() ?? response);
    const { choices = [], id, model, error } = reply;
    const isCounted = (reply.usage.input ?? reply.usage.output) !== undefined;
    const usage = recorder.scope.nestedUsage!.settle(isCounted ? reply.usage : stated);
    const reasons = choices.flatMap(({ finishReason }) => finishReason ?? []);
    recorder.set({
      "gen_ai.response.id": id,
      [ATTR.responseModel]: model,
      "gen_ai.response.finish_reasons": reasons.length > 0 ? reasons : undefined,
      [ATTR.inputTokens]: usage.input,
      "gen_ai.usage.output_tokens": usage.output,
      "gen_ai.usage.cache_read.input_tokens": usage.cacheRead,
      "gen_ai.usage.cache_creation.input_tokens": usage.cacheWrite,
      "anthropic.usage.cache_creation.ephemeral_1h_input_tokens": usage.cacheWrite1h,
      "gen_ai.usage.reasoning.output_tokens": usage.reasoning,
      ...this.#openInference && {
        [ATTR.model]: model,
        [ATTR.promptTokens]: usage.input,
        [ATTR.completionTokens]: usage.output,
        "llm.token_count.prompt_details.cache_read": usage.cacheRead,
        "llm.token_count.prompt_details.cache_write": usage.cacheWrite,
        "llm.token_count.completion_details.reasoning": usage.reasoning,
      },
    });
    if (choices.length > 0) {
      recordMessages(recorder, "output", new MappedList(choices, genAiReply), this.#openInference);
    }
    if (error) recorder.fail(error);
    return reply;
  }
}

function genAiReply({ message, finishReason }: Choice): unknown {
  return Object.assign({}, genAiMessage(message), { finish_reason: finishReason });
}
