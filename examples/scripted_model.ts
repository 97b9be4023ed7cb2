import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";

/** One turn of a scripted model: what it says or calls, and the tokens in and out. */
export interface Turn {
  text?: string;
  calls?: { id: string; name: string; args: Record<string, unknown> }[];
  tokens?: [input: number, output: number];
}

/** A chat model that plays its turns in order, so that the examples need no API key. */
export class ScriptedModel extends BaseChatModel {
  readonly #turns: Turn[];
  #played = 0;

  constructor(turns: Turn[]) {
    super({});
    this.#turns = turns;
  }

  _llmType(): string {
    return "scripted";
  }

  override getLsParams(): { ls_model_type: "chat"; ls_provider: string; ls_model_name: string } {
    return { ls_model_type: "chat", ls_provider: "openai", ls_model_name: "gpt-6-luna" };
  }

  override bindTools(): this {
    return this;
  }

  _generate(): Promise<ChatResult> {
    const turn = this.#turns[this.#played++ % this.#turns.length];
    const { text = "", calls = [], tokens: [input, output] = [0, 0] } = turn;
    const message = new AIMessage({
      content: text,
      tool_calls: calls.map((call) => ({ ...call, type: "tool_call" })),
      usage_metadata: { input_tokens: input, output_tokens: output, total_tokens: input + output },
      response_metadata: {
        model_name: "gpt-6-luna",
        finish_reason: calls.length > 0 ? "tool_calls" : "stop",
      },
    });
    return Promise.resolve({ generations: [{ text, message }] });
  }
}
