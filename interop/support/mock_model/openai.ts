import { type Api, type Body, eventStream, pieces } from "./api.ts";

const CREATED = 1_767_225_600;

/** An agent may begin the history with a tool call that the model never made. */
const isPrefill = (call: Body): boolean => Boolean(call?.id.startsWith("prefill"));

export const openAiChat: Api = {
  provider: "openai",
  path: /\/chat\/completions$/,
  unreported: { written: 0 },
  read: ({ model, stream, tools, messages }) => ({
    model,
    isStream: Boolean(stream),
    tools: (tools ?? []).map((tool: Body) => tool.function),
    hasAssistantTurn: messages.some(({ role, tool_calls: calls }: Body) =>
      role === "assistant" && !isPrefill(calls?.[0])
    ),
  }),
  respond({ text, toolCalls, usage: counts }, { model, isStream }) {
    const head = { id: `chatcmpl-${crypto.randomUUID()}`, created: CREATED, model };
    const calls = toolCalls.map(({ id, name, arguments: values }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(values) },
    }));
    const finish_reason = calls.length > 0 ? "tool_calls" : "stop";
    const usage = {
      prompt_tokens: counts.input,
      completion_tokens: counts.output,
      total_tokens: counts.input + counts.output,
      prompt_tokens_details: { cached_tokens: counts.cached },
      completion_tokens_details: { reasoning_tokens: counts.reasoning },
    };
    if (!isStream) {
      const message = {
        role: "assistant",
        content: text || null,
        ...calls.length > 0 && { tool_calls: calls },
      };
      const choices = [{ index: 0, message, finish_reason }];
      return Response.json({ ...head, object: "chat.completion", choices, usage });
    }
    const chunk = { ...head, object: "chat.completion.chunk" };
    const deltas = [
      { role: "assistant", content: "" },
      ...pieces(text).map((content) => ({ content })),
      ...calls.map((call, index) => ({ tool_calls: [{ index, ...call }] })),
    ];
    return eventStream([
      ...deltas.map((delta) => ({ ...chunk, choices: [{ index: 0, delta, finish_reason: null }] })),
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }] },
      { ...chunk, choices: [], usage },
      "[DONE]",
    ]);
  },
};

export const openAiResponses: Api = {
  provider: "openai",
  path: /\/responses$/,
  unreported: { written: 0 },
  read: ({ model, stream, tools, input, instructions }) => ({
    model,
    instructions,
    isStream: Boolean(stream),
    tools: tools ?? [],
    hasAssistantTurn: Array.isArray(input) &&
      input.some(({ type }) => type === "function_call_output"),
  }),
  respond({ text, reasoning, toolCalls, usage }, { model, isStream, instructions }) {
    const status = "completed";
    const summary = [{ type: "summary_text", text: reasoning }];
    const content = [{ type: "output_text", text, annotations: [] }];
    const output: Body[] = [
      ...reasoning ? [{ type: "reasoning", id: "rs_1", summary, encrypted_content: "c2ln" }] : [],
      ...text ? [{ type: "message", id: "msg_1", role: "assistant", status, content }] : [],
      ...toolCalls.map(({ id, name, arguments: values }) => ({
        type: "function_call",
        id: `fc_${id}`,
        call_id: id,
        name,
        arguments: JSON.stringify(values),
        status,
      })),
    ];
    const response = {
      id: `resp_${crypto.randomUUID()}`,
      object: "response",
      created_at: CREATED,
      model,
      status,
      instructions,
      output,
      parallel_tool_calls: true,
      tool_choice: "auto",
      tools: [],
      usage: {
        input_tokens: usage.input,
        output_tokens: usage.output,
        total_tokens: usage.input + usage.output,
        input_tokens_details: { cached_tokens: usage.cached, cache_write_tokens: 0 },
        output_tokens_details: { reasoning_tokens: usage.reasoning },
      },
    };
    if (!isStream) return Response.json(response);
    const begun = { ...response, status: "in_progress", output: [], usage: null };
    const events = [
      { type: "response.created", response: begun },
      ...output.flatMap(itemEvents),
      { type: "response.completed", response },
    ];
    return eventStream(events.map((event, sequence_number) => ({ ...event, sequence_number })));
  },
};

function itemEvents(item: Body, output_index: number): Body[] {
  const at = { output_index, item_id: item.id };
  const [part] = item.content ?? [];
  const inside = part
    ? [
      { type: "response.content_part.added", ...at, content_index: 0, part: { ...part, text: "" } },
      ...pieces(part.text).map((delta) => (
        { type: "response.output_text.delta", ...at, content_index: 0, delta, logprobs: [] }
      )),
      { type: "response.content_part.done", ...at, content_index: 0, part },
    ]
    : pieces(item.arguments ?? "").map((delta) => (
      { type: "response.function_call_arguments.delta", ...at, delta }
    ));
  const empty = { ...item, ...part && { content: [] }, ...item.arguments && { arguments: "" } };
  return [
    { type: "response.output_item.added", output_index, item: empty },
    ...inside,
    { type: "response.output_item.done", output_index, item },
  ];
}

export const openAiEmbeddings: Api = {
  provider: "openai",
  path: /\/embeddings$/,
  unreported: { cached: 0, written: 0, output: 0, reasoning: 0 },
  read: ({ model }) => ({ model, isStream: false, tools: [], hasAssistantTurn: false }),
  respond: ({ usage }, { model }) =>
    Response.json({
      object: "list",
      model,
      data: [{ object: "embedding", index: 0, embedding: [0.6, 0.8] }],
      usage: { prompt_tokens: usage.input, total_tokens: usage.input },
    }),
};
