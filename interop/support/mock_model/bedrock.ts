import type { Api, Body } from "./api.ts";

const PATH = /^\/model\/(.+)\/converse$/;

/** Bedrock's Converse API, without streams. */
export const bedrockConverse: Api = {
  provider: "aws",
  path: PATH,
  unreported: { reasoning: 0 },
  read: ({ toolConfig, messages }, path) => ({
    model: decodeURIComponent(PATH.exec(path)![1]),
    isStream: false,
    tools: (toolConfig?.tools ?? []).flatMap(({ toolSpec }: Body) =>
      toolSpec ? { name: toolSpec.name, parameters: toolSpec.inputSchema.json } : []
    ),
    hasAssistantTurn: messages.some(({ role }: Body) => role === "assistant"),
  }),
  respond({ text, reasoning, toolCalls, usage }) {
    const reasoningText = { text: reasoning, signature: "c2ln" };
    const content = [
      ...reasoning ? [{ reasoningContent: { reasoningText } }] : [],
      ...text ? [{ text }] : [],
      ...toolCalls.map(({ id, name, arguments: input }) => (
        { toolUse: { toolUseId: id, name, input } }
      )),
    ];
    return Response.json({
      output: { message: { role: "assistant", content } },
      stopReason: toolCalls.length > 0 ? "tool_use" : "end_turn",
      metrics: { latencyMs: 1 },
      usage: {
        inputTokens: usage.input - usage.cached - usage.written,
        cacheReadInputTokens: usage.cached,
        cacheWriteInputTokens: usage.written,
        outputTokens: usage.output,
        totalTokens: usage.input + usage.output,
      },
    });
  },
};
