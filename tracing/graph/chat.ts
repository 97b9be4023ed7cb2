import { SpanKind } from "@opentelemetry/api";
import { recordLlmMessages } from "../agents/llm_messages.ts";
import { recordLlmReport } from "../agents/llm_span.ts";
import { ATTR } from "../attributes.ts";
import { addReports, genAiMessage, genAiReply, modelReport } from "../langchain/gen_ai.ts";
import { finishReason, type Message } from "../langchain/shapes.ts";
import type { Scope } from "../scope.ts";
import { Tally } from "../tally.ts";
import { MappedList } from "../values/plain.ts";
import { CallSpan } from "./call.ts";

/** What is known of a model call when it starts. */
export interface ChatStart {
  model?: string;
  provider?: string;
  messages: readonly unknown[];
}

/**
 * A LangChain model call. In a graph its messages are GenAI messages, as nodestep writes them;
 * under an agent's method they are OpenInference's, as NOOA writes them.
 */
export class ChatSpan extends CallSpan {
  constructor(scope: Scope, { model, provider, messages }: ChatStart) {
    super({ ...scope, tally: new Tally(scope.tally) }, model ? `chat ${model}` : "chat", {
      [ATTR.operation]: "chat",
      "gen_ai.request.model": model,
      "gen_ai.provider.name": scope.providerName ?? provider,
    }, SpanKind.CLIENT);
    if (scope.node) {
      this.recording.setJson("gen_ai.input.messages", new MappedList(messages, genAiMessage));
    } else {
      this.recording.set({ [ATTR.kind]: "LLM", [ATTR.model]: model });
      recordLlmMessages(this.recording, ATTR.inputMessages, messages);
    }
  }

  /** `value` lists, for each prompt, the model's replies to it. Usually that is one and one. */
  returned(value: unknown): void {
    const { recording } = this;
    const byPrompt = value as Message[][];
    const replies = byPrompt.flat();
    if (replies.length > 0 && recording.open) {
      // Each reply to a prompt repeats that prompt's usage.
      const stated = byPrompt.map(([reply]) => modelReport(reply)).reduce(addReports);
      const report = recording.scope.tally!.settle(stated);
      const { model, inputTokens, outputTokens, cachedTokens, cacheWriteTokens } = report;
      const reasons = replies.flatMap((reply) => finishReason(reply) ?? []);
      if (model) recording.span.updateName(`chat ${model}`);
      recording.set({
        "gen_ai.response.model": model,
        "gen_ai.usage.input_tokens": inputTokens,
        "gen_ai.usage.output_tokens": outputTokens,
        "gen_ai.usage.cache_read.input_tokens": cachedTokens,
        "gen_ai.usage.cache_creation.input_tokens": cacheWriteTokens,
        "gen_ai.response.finish_reasons": reasons.length > 0 ? reasons : undefined,
      });
      if (recording.scope.node) {
        recording.setJson("gen_ai.output.messages", new MappedList(replies, genAiReply));
      } else {
        recordLlmReport(recording, report);
        recordLlmMessages(recording, ATTR.outputMessages, replies);
      }
    }
    this.end();
  }
}
