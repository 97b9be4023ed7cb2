import { type Api, type Body, eventStream, pieces } from "./api.ts";

const PATH = /\/models\/([^:]+):(generateContent|streamGenerateContent)$/;

export const gemini: Api = {
  provider: "google",
  path: PATH,
  unreported: { written: 0 },
  read: ({ tools, contents }, path) => ({
    model: PATH.exec(path)![1],
    isStream: path.endsWith("streamGenerateContent"),
    tools: (tools ?? []).flatMap((tool: Body) => tool.functionDeclarations ?? []).map((
      { name, parameters, parametersJsonSchema, parameters_json_schema }: Body,
    ) => ({ name, parameters: parameters ?? parametersJsonSchema ?? parameters_json_schema })),
    hasAssistantTurn: contents.some(({ role }: Body) => role === "model"),
  }),
  respond({ text, reasoning, toolCalls, usage }, { model, isStream }) {
    const parts = [
      ...reasoning ? [{ text: reasoning, thought: true }] : [],
      ...(isStream ? pieces(text) : [text]).filter(Boolean).map((text) => ({ text })),
    ];
    const calls = toolCalls.map(({ name, arguments: args }) => ({ functionCall: { name, args } }));
    const responseId = crypto.randomUUID();
    const chunk = (parts: Body[], end?: Body): Body => ({
      candidates: [{ index: 0, content: { role: "model", parts }, ...end }],
      modelVersion: model,
      responseId,
    });
    const early = isStream ? parts.splice(0, parts.length - Number(calls.length === 0)) : [];
    const last = {
      ...chunk([...parts, ...calls], { finishReason: "STOP" }),
      usageMetadata: {
        promptTokenCount: usage.input,
        cachedContentTokenCount: usage.cached,
        candidatesTokenCount: usage.output - usage.reasoning,
        thoughtsTokenCount: usage.reasoning,
        totalTokenCount: usage.input + usage.output,
      },
    };
    return isStream
      ? eventStream([...early.map((part) => chunk([part])), last])
      : Response.json(last);
  },
};
