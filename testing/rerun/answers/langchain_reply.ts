// A recorded answer as LangChain's messages.
import { type Message, messageText } from "../../../model/messages/messages.ts";
import {
  callIdOf,
  finishOf,
  partsOf,
  reasoningOf,
  type Reply,
  sourcesOf,
  toChunks,
} from "../../../model/wire/call.ts";
import { type Fields, withoutEmpty } from "../../../tracing/fields.ts";

/**
 * The fields of the `AIMessage` for one of a reply's choices. With `inBlocks`, its content is a
 * list.
 */
export function messageFields(reply: Reply, message: Message, inBlocks: boolean): Fields {
  const calls = partsOf(message, "tool_call").map((call, at) => ({
    id: callIdOf(call, at),
    name: call.name,
    args: parseCall(call.arguments),
  }));
  const blocks = blocksOf(reply, message);
  const isList = inBlocks || blocks.some(({ type, citations }) => type === "thinking" || citations);
  return {
    ...endFields(reply, message),
    content: isList ? blocks : messageText(message, ""),
    additional_kwargs: withoutEmpty({
      reasoning_content: !isList && reasoningOf(message) || undefined,
    }),
    tool_calls: calls.filter(({ args }) => typeof args === "object")
      .map((call) => ({ ...call, type: "tool_call" })),
    invalid_tool_calls: calls.filter(({ args }) => typeof args !== "object")
      .map((call) => ({ ...call, type: "invalid_tool_call", error: "Malformed args." })),
  };
}

/** The fields of the `AIMessageChunk`s that add up to a reply. */
export function chunkFields(reply: Reply, inBlocks: boolean): Fields[] {
  const [message] = reply.choices;
  const { id, content, additional_kwargs } = messageFields(reply, message, inBlocks);
  const isList = Array.isArray(content);
  const pieces = !isList
    ? toChunks(content)
    : content.flatMap((block, index) =>
      block.type === "text" && !(block.citations ?? block.annotations)
        ? toChunks(block.text).map((text) => [{ type: "text", text, index }])
        : [[{ ...block, index }]]
    );
  const empty = isList ? [] : "";
  return [
    ...pieces.map((content) => ({ id, content })),
    ...partsOf(message, "tool_call").map((call, index) => ({
      id,
      content: empty,
      tool_call_chunks: [{
        type: "tool_call_chunk",
        index,
        id: callIdOf(call, index),
        name: call.name,
        args: call.arguments || "{}",
      }],
    })),
    { ...endFields(reply, message), content: empty, additional_kwargs },
  ];
}

function parseCall(text: string): unknown {
  try {
    return JSON.parse(text || "{}");
  } catch {
    return text;
  }
}

/**
 * The content blocks of a message. Thoughts keep their signatures, which Anthropic needs in a live
 * rerun.
 */
function blocksOf(reply: Reply, message: Message): Fields[] {
  const { signatures = [] } = reply;
  return [
    ...partsOf(message, "reasoning").flatMap(({ text }, at) => {
      const { signature } = signatures[at] ?? {};
      return signature ? { type: "thinking", thinking: text, signature } : [];
    }),
    ...partsOf(message, "text").map(({ text }) => ({
      type: "text",
      text,
      ...withoutEmpty({
        citations: sourcesOf(reply, text, "citations"),
        annotations: sourcesOf(reply, text, "annotations"),
      }),
    })),
  ];
}

function endFields({ id, model, usage }: Reply, message: Message): Fields {
  const [input, output] = [usage?.inputTokens ?? 0, usage?.outputTokens ?? 0];
  return {
    id: id ?? undefined,
    response_metadata: withoutEmpty({ model_name: model, finish_reason: finishOf(message) }),
    usage_metadata: usage
      ? {
        input_tokens: input,
        output_tokens: output,
        total_tokens: input + output,
        input_token_details: withoutEmpty({
          cache_read: usage.cachedTokens,
          cache_creation: usage.cacheWriteTokens,
        }),
        output_token_details: withoutEmpty({ reasoning: usage.reasoningTokens }),
      }
      : undefined,
  };
}
