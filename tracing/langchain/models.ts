// Gives each model call a span that is current while it runs, which callbacks cannot do.
// Internals: `_generateUncached`, `_streamIterator`, `_streamResponseChunks`,
// `_streamChatModelEvents`, `_convertInputToPromptValue` and `_useResponsesApi`.
import { ATTR } from "../attributes.ts";
import { ChatSpan, type ChatStart } from "../calls/chat.ts";
import { type Fields, firstText, withoutEmpty } from "../fields.ts";
import { traceCall } from "../observe/observe.ts";
import { activeScope } from "../scope.ts";
import { followCaller } from "./caller.ts";
import { type Method, nearestOwnerOf, ownerOf, patch } from "./patch.ts";

const STREAM_CHUNKS = "_streamResponseChunks";
const STREAM_EVENTS = "_streamChatModelEvents";

/** Whether a runnable is a chat model or a text model. */
export function isModel(runnable: object): boolean {
  return "_generateUncached" in runnable;
}

/** Patches the `BaseChatModel` or `BaseLLM` that `model` descends from. */
export function traceModelClass(model: object): void {
  const base: Fields = ownerOf(model, "_generateUncached")!;
  // A class is discovered during its first `generate`, so the inner method is patched to catch that
  // call.
  patch(base, "generate", generate);
  patch(base, "_generateUncached", generate);
  patch<Fields>(base, "_streamIterator", (self, args, original) =>
    traceCall(() => {
      // A model that cannot stream falls back on `generate`.
      if (self[STREAM_CHUNKS] === base[STREAM_CHUNKS]) return undefined;
      if (self.disableStreaming || !activeScope()) return undefined;
      const prompt = attempt(() => Object(base.constructor)._convertInputToPromptValue(args[0]));
      return prompt &&
        startChat(self, isTextModel(self) ? [String(prompt)] : prompt.toChatMessages(), args[1]);
    }, () => original.apply(self, args)));

  // `ChatOpenAI` hands its work to one of the models that it holds.
  for (const worker of [model, ...Object.values(model)]) {
    patch(nearestOwnerOf(Object(worker), STREAM_CHUNKS), STREAM_CHUNKS, timeFirstChunk);
  }
  patch<Fields>(nearestOwnerOf(model, STREAM_EVENTS), STREAM_EVENTS, (self, args, original) =>
    // `generate` comes here too, as does a model that hands the work to a helper of its own.
    activeScope()?.call instanceof ChatSpan ? timeFirstChunk(self, args, original) : traceCall(
      () => startChat(self, args[0] as unknown[], args[1]),
      () => original.apply(self, args),
    ));
  followCaller(model);
}

function generate(model: Fields, args: unknown[], original: Method): unknown {
  return traceCall(
    () => startChat(model, (args[0] as unknown[]).flat(), args[1]),
    () => original.apply(model, args),
  );
}

/** Times the first chunk of a call that returns one reply, but streams it internally. */
function timeFirstChunk(model: unknown, args: unknown[], original: Method): unknown {
  return traceCall(() => {
    const span = activeScope()?.call;
    if (!(span instanceof ChatSpan)) return undefined;
    const yielded = (): void => span.call.startStreaming();
    return { context: span.context, yielded, returned() {}, threw() {} };
  }, () => original.apply(model, args));
}

function startChat(model: Fields, messages: unknown[], given: unknown): ChatSpan | undefined {
  const scope = activeScope();
  if (!scope || scope.call?.callee === model) return undefined;
  scope.rerun?.interceptModel(model);
  return new ChatSpan(scope, chatStart(model, messages, given));
}

/** What a call of a model asks for. `given` are the call's options. */
export function chatStart(model: Fields, messages: unknown[], given: unknown): ChatStart {
  const options: Fields = Array.isArray(given) ? { stop: given } : Object(given);
  const named: Fields = attempt(() => model.getLsParams(options)) ?? {};
  const isOpenAi = typeof model._useResponsesApi === "function";
  const api = isOpenAi && attempt(() => model._useResponsesApi(options));
  return {
    callee: model,
    config: options,
    operation: isTextModel(model) ? "text_completion" : "chat",
    model: firstText(named.ls_model_name, model.model, model.modelName),
    provider: named.ls_provider,
    attributes: isOpenAi ? { [ATTR.apiType]: api ? "responses" : "chat_completions" } : undefined,
    request: Object.assign(settingsOf(model, options, named), { messages }),
  };
}

/**
 * The settings that the model sends to its provider. If it does not say, the call's options are
 * used.
 */
function settingsOf(model: Fields, options: Fields, named: Fields): Fields {
  const sent = withoutEmpty(attempt(() => model.invocationParams(options)) ?? {});
  if (Object.keys(sent).length > 0) return sent;
  const { tools, tool_choice, response_format, stop } = options;
  const { ls_temperature: temperature, ls_max_tokens: max_tokens } = named;
  return { temperature, max_tokens, stop, tools, tool_choice, response_format };
}

/** Whether a model takes and gives plain text, not messages. */
export function isTextModel(model: object): boolean {
  return !("disableStreaming" in model);
}

/**
 * Returns `undefined` if `read` throws. The model's own call then fails too, and its span has the
 * error.
 */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
