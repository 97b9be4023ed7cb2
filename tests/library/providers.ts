// A mock of OpenAI's and Anthropic's APIs. It answers any request with the next of its turns, in
// the wire format that was asked for.
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { receiver } from "./support.ts";

export const GPT = "gpt-5-mini";
export const CLAUDE = "claude-sonnet-4-5";
export const EMBEDDER = "text-embedding-3-small";

/** Of 1,000 tokens in, 600 are read from the cache. Of 50 out, 30 are reasoning. */
export const TOKENS = { input: 1000, cached: 600, output: 50, reasoning: 30 };
export const ANSWER = { text: "It has shipped." };
export const LOOKUP = {
  thought: "I need the order.",
  text: "One moment.",
  calls: [{ id: "call_1", name: "lookup", args: { id: "A-1001" } }],
};

const pieces = (text = "") => text.match(/.{1,5}/gs) ?? [];

function completion({ id = 1, text, calls, thought }, request) {
  const head = { id: `chatcmpl-${id}`, model: request.model, created: 1 };
  const finish_reason = calls ? "tool_calls" : "stop";
  const usage = {
    prompt_tokens: TOKENS.input,
    completion_tokens: TOKENS.output,
    total_tokens: TOKENS.input + TOKENS.output,
    prompt_tokens_details: { cached_tokens: TOKENS.cached },
    completion_tokens_details: { reasoning_tokens: TOKENS.reasoning },
  };
  const tool_calls = calls?.map(({ id, name, args }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  if (!request.stream) {
    const message = { role: "assistant", content: text, reasoning_content: thought, tool_calls };
    const choices = [{ index: 0, message, finish_reason }];
    return { ...head, object: "chat.completion", choices, usage };
  }
  const counts = request.stream_options?.include_usage;
  const chunk = (choices, usage) => ({ ...head, object: "chat.completion.chunk", choices, usage });
  const deltas = [
    { role: "assistant", content: "" },
    ...pieces(thought).map((reasoning_content) => ({ reasoning_content })),
    ...pieces(text).map((content) => ({ content })),
    ...(tool_calls ?? []).flatMap((call, index) => [
      { tool_calls: [{ ...call, index, function: { ...call.function, arguments: "" } }] },
      ...pieces(call.function.arguments)
        .map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  const none = counts ? null : undefined;
  return [
    ...deltas.map((delta) => chunk([{ index: 0, delta, finish_reason: null }], none)),
    chunk([{ index: 0, delta: {}, finish_reason }], none),
    ...counts ? [chunk([], usage)] : [],
  ];
}

function response({ id = 1, text, calls = [], thought, failure }, request) {
  const part = { type: "output_text", text, annotations: [] };
  const summary = [{ type: "summary_text", text: thought }];
  const output = [
    ...thought ? [{ type: "reasoning", id: "rs_1", summary, encrypted_content: "c2VhbGVk" }] : [],
    { type: "message", id: "msg_1", role: "assistant", status: "completed", content: [part] },
    ...calls.map(({ id, name, args }) => ({
      type: "function_call",
      id: `fc_${id}`,
      call_id: id,
      name,
      arguments: JSON.stringify(args),
    })),
  ];
  const usage = {
    input_tokens: TOKENS.input,
    output_tokens: TOKENS.output,
    total_tokens: TOKENS.input + TOKENS.output,
    input_tokens_details: { cached_tokens: TOKENS.cached },
    output_tokens_details: { reasoning_tokens: TOKENS.reasoning },
  };
  const head = { id: `resp_${id}`, object: "response", model: request.model };
  const whole = failure
    ? { ...head, status: "failed", output: [], error: { code: "server_error", message: failure } }
    : { ...head, status: "completed", output, usage };
  if (!request.stream) return whole;
  const events = output.flatMap((item, output_index) => {
    const at = { output_index, item_id: item.id, content_index: 0 };
    const isText = item.type === "message";
    const empty = isText ? { content: [] } : item.call_id ? { arguments: "" } : {};
    const type = `response.${isText ? "output_text" : "function_call_arguments"}.delta`;
    return [
      { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
      ...isText
        ? [{ type: "response.content_part.added", ...at, part: { ...part, text: "" } }]
        : [],
      ...pieces(isText ? text : item.arguments).map((delta) => ({ type, ...at, delta })),
      { type: "response.output_item.done", output_index, item },
    ];
  });
  return [
    { type: "response.created", response: { ...head, status: "in_progress", output: [] } },
    ...events,
    { type: `response.${whole.status}`, response: whole },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
}

function message({ text, calls = [], thought }, request) {
  const content = [
    ...thought ? [{ type: "thinking", thinking: thought, signature: "c2lnbmVk" }] : [],
    { type: "text", text, citations: null },
    ...calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
  ];
  const asked = {
    input_tokens: TOKENS.input - TOKENS.cached,
    cache_read_input_tokens: TOKENS.cached,
    cache_creation_input_tokens: 0,
  };
  const said = {
    output_tokens: TOKENS.output,
    output_tokens_details: { thinking_tokens: TOKENS.reasoning },
  };
  const head = { id: "msg_1", type: "message", role: "assistant", model: request.model };
  const stop_reason = calls.length > 0 ? "tool_use" : "end_turn";
  if (!request.stream) return { ...head, content, stop_reason, usage: { ...asked, ...said } };
  const events = content.flatMap((block, index) => {
    const [empty, deltas] = {
      thinking: () => [{ thinking: "", signature: "" }, [
        ...pieces(thought).map((thinking) => ({ type: "thinking_delta", thinking })),
        { type: "signature_delta", signature: block.signature },
      ]],
      text: () => [{ text: "" }, pieces(text).map((text) => ({ type: "text_delta", text }))],
      tool_use: () => [
        { input: {} },
        pieces(JSON.stringify(block.input))
          .map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ],
    }[block.type]();
    return [
      { type: "content_block_start", index, content_block: { ...block, ...empty } },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  const started = {
    ...head,
    content: [],
    stop_reason: null,
    usage: { ...asked, output_tokens: 1 },
  };
  return [
    { type: "message_start", message: started },
    ...events,
    { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, ...said } },
    { type: "message_stop" },
  ];
}

/** A text's vector counts the words of three topics in it. */
export const vectorOf = (text) =>
  ["refund", "ship", "warranty"].map((word) => text.toLowerCase().split(word).length - 1);

function embeddings(_, { model, input, encoding_format }) {
  const texts = [input].flat();
  const data = texts.map(vectorOf).map((vector, index) => ({
    index,
    embedding: encoding_format === "base64"
      ? new Uint8Array(Float32Array.from(vector).buffer).toBase64()
      : vector,
  }));
  const tokens = 500 * texts.length;
  return { object: "list", model, data, usage: { prompt_tokens: tokens, total_tokens: tokens } };
}

const FORMATS = { completions: completion, responses: response, messages: message, embeddings };

/**
 * A turn may also have `status`, for an error; `body`, for a raw answer; or `cut`, the number of
 * events after which a stream stalls, or sends its `then`.
 */
export function provider(turns = [ANSWER]) {
  let played = 0;
  const stalled = new Set();
  const server = receiver(({ path, text }) => {
    const format = FORMATS[path.split("/").at(-1)];
    const turn = format === embeddings ? {} : turns[played++ % turns.length];
    if (turn.status) {
      return Response.json({ error: { message: turn.text } }, { status: turn.status });
    }
    if (turn.body) {
      return new Response(turn.body, { headers: { "content-type": "application/json" } });
    }
    const answer = format(turn, JSON.parse(text));
    if (!Array.isArray(answer)) return Response.json(answer);
    const events = answer.slice(0, turn.cut).concat(turn.then ?? []).map((event) =>
      `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`
    );
    let open;
    const body = new ReadableStream({
      start(controller) {
        controller.enqueue(new TextEncoder().encode(events.join("")));
        if (turn.cut && !turn.then) stalled.add(open = controller);
        else controller.close();
      },
      cancel: () => void stalled.delete(open),
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  });
  const options = { apiKey: "plain-words-as-key", baseURL: server.url, maxRetries: 0 };
  return {
    options,
    requests: server.requests,
    /** The streams that are stalled, and that their clients have not closed. */
    stalled,
    sent: () => server.requests.map(({ text }) => JSON.parse(text)),
    openai: (more = {}) => new OpenAI({ ...options, ...more }),
    anthropic: (more = {}) => new Anthropic({ ...options, ...more }),
    /** The fields that point a model of `@langchain/openai` here. */
    langChain: { apiKey: options.apiKey, maxRetries: 0, configuration: { baseURL: server.url } },
    async [Symbol.asyncDispose]() {
      for (const controller of stalled) controller.close();
      await server[Symbol.asyncDispose]();
    },
  };
}
