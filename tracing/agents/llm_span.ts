import { ATTR } from "../attributes.ts";
import { type ModelReport, modelReport } from "../langchain/gen_ai.ts";
import type { Recording } from "../recording.ts";
import { guarded } from "../warn.ts";
import { recordLlmMessages } from "./llm_messages.ts";
import { WorkSpan } from "./work.ts";

/** Records a model's name and token counts under OpenInference's names. */
export function recordLlmReport(recording: Recording, report: ModelReport): void {
  recording.set({
    [ATTR.model]: report.model,
    [ATTR.promptTokens]: report.inputTokens,
    [ATTR.completionTokens]: report.outputTokens,
    "llm.token_count.prompt_details.cache_read": report.cachedTokens,
    "llm.token_count.prompt_details.cache_write": report.cacheWriteTokens,
  });
}

/** Reads the reply and the token counts off a string, a message, or a provider's response. */
export class LlmSpan extends WorkSpan {
  readonly #report: ModelReport = {};

  /** A stream reports its usage in one chunk or another. */
  override yielded(chunk: unknown): void {
    super.yielded(chunk);
    this.#read(Object(chunk).message ?? chunk);
  }

  override threw(error: unknown): void {
    this.#recordReport();
    super.threw(error);
  }

  override returned(response: unknown): void {
    guarded("record a result", () => this.#read(response));
    this.#recordReport();
    super.returned(response);
  }

  #read(reply: unknown): void {
    const stated = Object.entries(modelReport(reply)).filter(([, value]) => value !== undefined);
    Object.assign(this.#report, Object.fromEntries(stated));
  }

  #recordReport(): void {
    recordLlmReport(this.recording, this.recording.scope.tally!.settle(this.#report));
  }

  protected override recordOutput(response: unknown): void {
    const replies = repliesOf(response);
    if (replies) recordLlmMessages(this.recording, ATTR.outputMessages, replies);
    else super.recordOutput(response);
  }
}

function repliesOf(response: unknown): unknown[] | undefined {
  const { choices, content, tool_calls, output_text, text = output_text } = Object(response);
  const reply = (content: unknown): unknown => ({ role: "assistant", content, tool_calls });
  if (Array.isArray(choices)) return choices.map((choice) => choice.message ?? reply(choice.text));
  if (content !== undefined || tool_calls) return [reply(content)];
  const pieces = [text ?? response].flat();
  return pieces.every((piece) => typeof piece === "string") ? [reply(pieces.join(""))] : undefined;
}
