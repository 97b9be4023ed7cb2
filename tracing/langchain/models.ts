// Gives each model call a span that is current while it runs, which callbacks cannot do.
// Internals: `_generateUncached`, `_streamIterator`, `_streamResponseChunks`,
// `_streamChatModelEvents`, `_convertInputToPromptValue` and `caller`.
import { context } from "@opentelemetry/api";
import { ChatSpan } from "../graph/chat.ts";
import { type Observer, traceCall } from "../observe.ts";
import { activeScope } from "../scope.ts";
import { guarded } from "../warn.ts";
import { type Method, nearestOwnerOf, ownerOf, patch } from "./patch.ts";
import type { Message } from "./shapes.ts";

interface Model {
  model?: unknown;
  modelName?: unknown;
  caller?: object;
  disableStreaming?: boolean;
  _streamResponseChunks: unknown;
  getLsParams(options: unknown): { ls_provider?: string; ls_model_name?: string };
}

interface ModelClass {
  _streamResponseChunks: unknown;
  constructor: { _convertInputToPromptValue(input: unknown): { toChatMessages(): unknown[] } };
}

interface Generation {
  message: Message;
  generationInfo?: object;
}

interface Chunk extends Message {
  concat(next: Chunk): Chunk;
}

/** The fields of `streamEvents()`'s events that make up the reply. */
interface ReplyEvent {
  event: string;
  content?: Record<string, unknown>;
  usage?: Message["usage_metadata"];
  reason?: string;
  finishReason?: string;
  responseMetadata?: object;
}

const STREAM_EVENTS = "_streamChatModelEvents";

/** Whether a runnable is a chat model. */
export function isModel(runnable: object): boolean {
  return "_generateUncached" in runnable;
}

/** Patches the `BaseChatModel` that `model` descends from. */
export function traceModelClass(model: object): void {
  const base = ownerOf(model, "_generateUncached") as ModelClass;
  // A class is found in the middle of its first `generate`, and the inner method catches that call.
  patch(base, "generate", generate);
  patch(base, "_generateUncached", generate);
  patch<Model>(base, "_streamIterator", (self, args, original) =>
    traceCall(() => {
      // A model that cannot stream falls back on `generate`.
      if (self._streamResponseChunks === base._streamResponseChunks) return undefined;
      if (self.disableStreaming || !activeScope()) return undefined;
      const messages = messagesOf(base, args[0]);
      const span = messages && startChat(self, messages, args[1]);
      return span && streamObserver(span);
    }, () => original.apply(self, args)));

  patch<Model>(
    nearestOwnerOf(model, STREAM_EVENTS),
    STREAM_EVENTS,
    (self, args, original) =>
      traceCall(() => {
        // `generate` comes here too, as does a model that hands the work to a helper of its own.
        if (activeScope()?.model) return undefined;
        const span = startChat(self, args[0] as unknown[], args[1]);
        return span && eventsObserver(span);
      }, () => original.apply(self, args)),
  );

  // With `maxConcurrency`, a queued request would run in the context of the call ahead of it.
  const caller = Object.getPrototypeOf((model as Model).caller ?? {});
  for (const [name, position] of [["call", 0], ["callWithOptions", 1]] as const) {
    patch(caller, name, (self, args, original) =>
      original.apply(
        self,
        activeScope() ? args.with(position, context.bind(context.active(), args[position])) : args,
      ));
  }
}

function generate(model: Model, args: unknown[], original: Method): unknown {
  return traceCall(() => {
    const span = startChat(model, (args[0] as unknown[][]).flat(), args[1]);
    return span && {
      context: span.context,
      threw: (error) => span.threw(error),
      returned(result): void {
        const { generations } = result as { generations: Generation[][] };
        span.returned(generations.map((choices) => choices.map(replyOf)));
      },
    };
  }, () => original.apply(model, args));
}

/** A call that was streamed for a listener keeps its model and finish reason apart. */
function replyOf({ message, generationInfo }: Generation): Message {
  const { type, content, tool_calls, invalid_tool_calls, usage_metadata, additional_kwargs } =
    message;
  const response_metadata = { ...generationInfo, ...message.response_metadata };
  return {
    type,
    content,
    tool_calls,
    invalid_tool_calls,
    usage_metadata,
    additional_kwargs,
    response_metadata,
  };
}

function startChat(model: Model, messages: unknown[], options: unknown): ChatSpan | undefined {
  const scope = activeScope();
  if (!scope || scope.model === model) return undefined;
  const named = guarded("read a model's name", () => model.getLsParams(options ?? {}));
  const name = named?.ls_model_name ?? model.model ?? model.modelName;
  return new ChatSpan({ ...scope, model }, {
    model: typeof name === "string" ? name : undefined,
    provider: named?.ls_provider,
    messages,
  });
}

function messagesOf(base: ModelClass, input: unknown): unknown[] | undefined {
  try {
    return base.constructor._convertInputToPromptValue(input).toChatMessages();
  } catch {
    // The model is about to refuse the same input.
    return undefined;
  }
}

function streamObserver(span: ChatSpan): Observer {
  let reply: Chunk | undefined;
  return {
    context: span.context,
    yielded: (chunk) => reply = reply ? reply.concat(chunk as Chunk) : chunk as Chunk,
    returned: () => span.returned(reply ? [[reply]] : []),
    threw: (error) => span.threw(error),
  };
}

function eventsObserver(span: ChatSpan): Observer {
  const blocks: Record<string, unknown>[] = [];
  const reply: Message = { type: "ai", content: blocks };
  return {
    context: span.context,
    yielded(item): void {
      const { event, content, usage, reason, finishReason, responseMetadata } = item as ReplyEvent;
      reply.usage_metadata = usage ?? reply.usage_metadata;
      if (event === "message-finish") {
        reply.response_metadata = { finish_reason: finishReason ?? reason, ...responseMetadata };
      }
      if (event !== "content-block-finish" || !content) return;
      if (content.type !== "tool_call") return void blocks.push(content);
      (reply.tool_calls ??= []).push(content as { name: string; args: unknown });
    },
    returned: () => span.returned([[reply]]),
    threw: (error) => span.threw(error),
  };
}
