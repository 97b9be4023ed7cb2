import { type Fields, firstText, listOf } from "../fields.ts";
import { addUsage, type Usage, usageOf } from "../tokens/usage.ts";
import { finishReason, type Message } from "../values/langchain_shapes.ts";

/** One of a model's answers to a call. */
export interface Choice {
  /** In any form that `genAiMessage` reads. */
  message: unknown;
  finishReason?: string;
}

/** What a response says, whichever API or library it comes from. */
export interface Reply {
  /** Missing if the response has an unknown shape. */
  choices?: Choice[];
  id?: string;
  model?: string;
  usage: Usage;
  /** A failure that the provider reported in a response, and its client did not throw. */
  error?: { name: string; message: string };
}

/** Reads a string, a LangChain message or result, or a response of OpenAI's or Anthropic's API. */
export function readReply(response: unknown): Reply {
  const fields: Fields = Object(response);
  if (Array.isArray(fields.generations)) return readGenerations(fields);
  const meta = fields.response_metadata ?? fields;
  const { error } = fields;
  return {
    choices: choicesOf(response),
    // LangChain makes up an id for a message that has none.
    id: firstText(fields.id)?.replace(/^run-.*/, "") || undefined,
    model: firstText(meta.model_name, meta.model, meta.modelName),
    usage: usageOf(response),
    error: error?.message && { name: String(error.code ?? "Error"), message: error.message },
  };
}

function choicesOf(response: unknown): Choice[] | undefined {
  const fields: Fields = Object(response);
  const { choices, content, tool_calls, output_text, text = output_text } = fields;
  if (Array.isArray(choices)) {
    return listOf(choices).map(({ message, text, finish_reason }) => ({
      message: { role: "assistant", ...message ?? { content: text } },
      finishReason: firstText(finish_reason),
    }));
  }
  // The AI SDK's results have `content`, and an `output` that may throw when it is read.
  if (content === undefined && Array.isArray(fields.output)) {
    return [{
      message: { role: "assistant", content: fields.output },
      finishReason: endOf(fields),
    }];
  }
  if (content !== undefined || tool_calls) {
    const { invalid_tool_calls, additional_kwargs, response_metadata = fields } = fields;
    return [{
      message: { role: "assistant", content, tool_calls, invalid_tool_calls, additional_kwargs },
      finishReason: endOf(response_metadata, tool_calls) ??
        finishReason({ response_metadata } as Message),
    }];
  }
  const pieces = [text ?? response].flat();
  if (!pieces.every((piece) => typeof piece === "string")) return undefined;
  return [{ message: { role: "assistant", content: pieces.join("") } }];
}

/** The Responses API gives a status in place of a finish reason. */
function endOf(fields: Fields | null, toolCalls: unknown[] = []): string | undefined {
  const { status, incomplete_details, output } = fields ?? {};
  if (status === "incomplete") return firstText(incomplete_details?.reason, status);
  if (status !== "completed") return status === "failed" ? "error" : undefined;
  const calls = listOf(output).some(({ type }) => /^(?:function|custom_tool)_call$/.test(type));
  return calls || toolCalls?.length > 0 ? "tool_calls" : "stop";
}

/**
 * LangChain's result has a list of replies for each prompt. Usually there is one prompt and one
 * reply.
 */
function readGenerations({ generations, llmOutput }: Fields): Reply {
  const byPrompt = listOf(generations).map((replies) =>
    listOf(replies).map(({ message, text, generationInfo }) =>
      readReply({
        ...message ?? { content: text },
        // When a call is streamed for a callback, its model and finish reason are in
        // `generationInfo`.
        response_metadata: { ...generationInfo, ...message?.response_metadata },
      })
    )
  );
  // Each reply to a prompt repeats that prompt's usage. A text model states only the total.
  const usage = byPrompt.map(([reply]) => reply?.usage ?? {}).reduce(addUsage, {});
  return {
    ...byPrompt[0]?.[0],
    choices: byPrompt.flat().flatMap(({ choices = [] }) => choices),
    usage: usage.input === undefined ? usageOf(llmOutput) : usage,
  };
}
