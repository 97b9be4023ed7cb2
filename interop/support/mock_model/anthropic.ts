import { type Api, type Body, eventStream, pieces } from "./api.ts";

export const anthropicMessages: Api = {
  provider: "anthropic",
  path: /\/v1\/messages$/,
  unreported: { reasoning: 0 },
  read: ({ model, stream, tools, messages }) => ({
    model,
    isStream: Boolean(stream),
    tools: (tools ?? []).map(({ name, input_schema }: Body) => (
      { name, parameters: input_schema }
    )),
    hasAssistantTurn: messages.some(({ role }: Body) => role === "assistant"),
  }),
  respond({ text, reasoning, toolCalls, usage: counts }, { model, isStream }) {
    const content = [
      ...reasoning ? [{ type: "thinking", thinking: reasoning, signature: "c2ln" }] : [],
      ...text ? [{ type: "text", text }] : [],
      ...toolCalls.map(({ id, name, arguments: input }) => ({ type: "tool_use", id, name, input })),
    ];
    const usage = {
      input_tokens: counts.input - counts.cached - counts.written,
      cache_read_input_tokens: counts.cached,
      cache_creation_input_tokens: counts.written,
      output_tokens: counts.output,
    };
    const end = {
      stop_reason: toolCalls.length > 0 ? "tool_use" : "end_turn",
      stop_sequence: null,
    };
    const head = { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model };
    if (!isStream) return Response.json({ ...head, content, ...end, usage });
    const message = { ...head, content: [], usage: { ...usage, output_tokens: 1 } };
    return eventStream([
      { type: "message_start", message },
      ...content.flatMap(blockEvents),
      { type: "message_delta", delta: end, usage },
      { type: "message_stop" },
    ]);
  },
};

function blockEvents(block: Body, index: number): Body[] {
  const [empty, deltas] = block.type === "text"
    ? [{ text: "" }, pieces(block.text).map((text) => ({ type: "text_delta", text }))]
    : block.type === "thinking"
    ? [{ thinking: "", signature: "" }, [
      { type: "thinking_delta", thinking: block.thinking },
      { type: "signature_delta", signature: block.signature },
    ]]
    : [{ input: {} }, [{ type: "input_json_delta", partial_json: JSON.stringify(block.input) }]];
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}
