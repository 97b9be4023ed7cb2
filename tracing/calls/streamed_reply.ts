// Puts the chunks of a stream together into the response that the same call gives unstreamed.
// Whatever is kept of a chunk is copied, because the SDKs' helpers go on to change theirs.
import { type Fields, listOf, parseArguments, withoutEmpty } from "../fields.ts";
import { isMessage } from "../values/langchain_shapes.ts";

/** Collects the chunks of one reply. */
export interface StreamedReply {
  add(chunk: Fields): void;
  /** The reply as far as it has come. */
  response(): unknown;
}

/**
 * Returns a collector for the stream that starts with `first`, or `undefined` for an unknown
 * format.
 */
export function streamedReply(first: unknown): StreamedReply | undefined {
  if (typeof first === "string") return textChunks();
  if (isMessage(first)) return "concat" in first ? messageChunks() : undefined;
  const { choices, type, event }: Fields = Object(first);
  if (Array.isArray(choices)) return completionChunks();
  if (type === "message_start") return anthropicEvents();
  if (/^response\./.test(type)) return responseEvents();
  if (event === "message-start") return langChainEvents();
}

function textChunks(): StreamedReply {
  let text = "";
  return {
    add: (chunk) => void (text += typeof chunk === "string" ? chunk : ""),
    response: () => text,
  };
}

function messageChunks(): StreamedReply {
  let message: Fields | undefined;
  return {
    add: (chunk) => void (message = message ? message.concat(chunk) : chunk),
    response: () => message,
  };
}

/** The events of a LangChain model's `streamEvents()`. */
function langChainEvents(): StreamedReply {
  const message: Fields = { content: [] };
  return {
    add({ event, id, content, usage, reason, finishReason, responseMetadata }): void {
      message.usage_metadata = usage ?? message.usage_metadata;
      if (event === "message-start") message.id = id;
      if (event === "content-block-finish" && content) message.content.push(content);
      if (event !== "message-finish") return;
      message.response_metadata = { finish_reason: finishReason ?? reason, ...responseMetadata };
    },
    response: () => message,
  };
}

/** OpenAI's Chat Completions and Completions. */
function completionChunks(): StreamedReply {
  const completion: Fields = {};
  const choices = new Map<unknown, Fields>();
  return {
    add(chunk): void {
      for (const key of ["id", "model", "usage"]) completion[key] = chunk[key] || completion[key];
      for (const { index = 0, delta, text, finish_reason } of listOf(chunk.choices)) {
        if (!choices.has(index)) choices.set(index, { message: {} });
        const choice = choices.get(index)!;
        choice.finish_reason = finish_reason ?? choice.finish_reason;
        extend(choice.message, delta ?? { content: text });
      }
    },
    response: () => ({ ...completion, choices: [...choices.values()] }),
  };
}

/** A delta replaces these fields. Any other string in it is appended to the text so far. */
const WHOLE_FIELDS = new Set(["role", "type", "id", "name"]);

function extend(target: Fields, delta: Fields): void {
  for (const [key, value] of Object.entries(withoutEmpty(delta))) {
    if (key === "__proto__") continue;
    if (Array.isArray(value)) {
      for (const item of listOf(value)) extend(itemFor(target[key] ??= [], item), item);
    } else if (typeof value === "object") extend(target[key] ??= {}, value);
    else if (typeof value !== "string") target[key] = value;
    else if (WHOLE_FIELDS.has(key)) target[key] = value || target[key];
    else target[key] = (target[key] ?? "") + value;
  }
}

/** Finds the tool call that a delta continues. Some compatible servers leave out its index. */
function itemFor(items: Fields[], { index, id }: Fields): Fields {
  const known = items.findLast((item) => item.index === index && (!id || item.id === id));
  return known ?? items[items.push({}) - 1];
}

/** OpenAI's Responses API, whose last event holds the whole response. */
function responseEvents(): StreamedReply {
  let response: Fields = {};
  const items = new Map<unknown, Fields>();
  return {
    add(event): void {
      if (event.response) response = structuredClone(event.response);
      if (event.item) items.set(event.output_index, structuredClone(event.item));
      const item = items.get(event.output_index);
      if (!item || typeof event.delta !== "string") return;
      if (event.type.endsWith("arguments.delta")) item.arguments += event.delta;
      if (!event.type.endsWith("text.delta")) return;
      const pieces = item[event.summary_index === undefined ? "content" : "summary"] ??= [];
      const position = Math.min(event.summary_index ?? event.content_index ?? 0, pieces.length);
      (pieces[position] ??= { type: "output_text", text: "" }).text += event.delta;
    },
    response: () =>
      response.output?.length > 0 ? response : { ...response, output: [...items.values()] },
  };
}

/** Anthropic's Messages API. */
function anthropicEvents(): StreamedReply {
  let message: Fields = {};
  const blocks = new Map<unknown, Fields>();
  return {
    add({ type, message: started, index, content_block, delta, usage }): void {
      if (type === "message_start") {
        // The first event's count of output tokens is not final, so it is dropped.
        message = { ...started, usage: { ...started.usage, output_tokens: undefined } };
      } else if (type === "message_delta") {
        message = {
          ...message,
          ...delta,
          usage: { ...message.usage, ...withoutEmpty(usage ?? {}) },
        };
      } else if (type === "content_block_start") blocks.set(index, structuredClone(content_block));
      else if (type === "content_block_delta") {
        const { type: _, citation, ...pieces } = delta;
        const block = blocks.get(index) ?? {};
        if (citation) (block.citations ??= []).push(citation);
        extend(block, pieces);
      }
    },
    response: () => ({
      ...message,
      content: Array.from(
        blocks.values(),
        ({ partial_json: json, ...block }) =>
          json ? { ...block, input: parseArguments(json) } : block,
      ),
    }),
  };
}
