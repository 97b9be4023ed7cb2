// Answers LangChain's models below their base class, so that callbacks, streaming and structured
// output work as ever. Internals: `_generate`, `_streamResponseChunks` and `_streamChatModelEvents`.
import { messageText } from "../../../model/messages/messages.ts";
import { isCutOff } from "../../../model/rerun/recording/check_recording.ts";
import type { CallRecord } from "../../../model/rerun/recording/call_record.ts";
import { replyOf } from "../../../model/rerun/recording/results.ts";
import { type Reply, toChunks } from "../../../model/wire/call.ts";
import { spanFormat } from "../../../model/wire/span_call.ts";
import { ChatSpan } from "../../../tracing/calls/chat.ts";
import type { Fields } from "../../../tracing/fields.ts";
import { chatStart, isTextModel } from "../../../tracing/langchain/models.ts";
import { markPatched, type Method, ownerOf } from "../../../tracing/langchain/patch.ts";
import { requestOf } from "../describe.ts";
import { chunkFields, messageFields } from "./langchain_reply.ts";
import { langChain } from "../imports.ts";
import { markReplayed } from "../mark_replayed.ts";
import { revivedError } from "../revive.ts";
import { activeRerun, outsideRerun, placeIn, type Rerun, take } from "../state.ts";

const CHUNKS = "_streamResponseChunks";
const EVENTS = "_streamChatModelEvents";

type Answer = (rerun: Rerun, model: Fields, args: unknown[], real: () => unknown) => unknown;

const patched = new WeakSet<object>();

/** Patches one model permanently, since tests that run in parallel may share it. */
export function interceptModel(model: Fields): void {
  if (patched.has(model)) return;
  patched.add(model);
  const base: Fields = ownerOf(model, "_generateUncached")!;
  override(model, "_generate", generate);
  // The base class tells by these whether a model can stream.
  if (model[CHUNKS] !== base[CHUNKS]) override(model, CHUNKS, stream);
  override(model, EVENTS, (_, model, args) => base[EVENTS].apply(model, args));
  // The model's cache is off in a rerun. It would hide calls from the rerun, and store recorded
  // answers.
  let { cache } = model;
  Object.defineProperty(model, "cache", {
    configurable: true,
    enumerable: true,
    get: () => activeRerun() ? undefined : cache,
    set: (value) => void (cache = value),
  });
}

function override(model: Fields, name: string, answer: Answer): void {
  if (typeof model[name] !== "function") return;
  const own: Method | undefined = Object.hasOwn(model, name) ? model[name] : undefined;
  const value = function (this: unknown, ...args: unknown[]): unknown {
    const real = (): unknown => (own ?? Object.getPrototypeOf(model)[name]).apply(this, args);
    const rerun = activeRerun();
    return rerun ? answer(rerun, this as Fields, args, real) : real();
  };
  markPatched(value);
  Object.defineProperty(model, name, { configurable: true, writable: true, value });
}

/** Returns the recorded call that answers this one, or `null` if the real model is to answer. */
function recordFor(rerun: Rerun, model: Fields, [prompt, options]: unknown[]): CallRecord | null {
  const start = chatStart(model, [prompt].flat(), options);
  const record = take(rerun, requestOf({ describe: (scope) => new ChatSpan(scope, start) }));
  markReplayed(record);
  return record;
}

/**
 * Stops the rerun before a tool would run for real. LangChain's tools are intercepted. A tool that
 * the code runs by itself has no span in the recording.
 */
function guardTools({ replay, graphTools }: Rerun, names: string[], reply?: Reply): void {
  // `createAgent` makes up the result of the call in which a structured answer comes.
  if (placeIn()?.within.at(-1) === "model_request") return;
  const isIntercepted = (name: string): boolean =>
    graphTools.has(name) ||
    !replay.recording.records.some((record) => record.isImplied && record.name === name);
  if (reply) return replay.guardTools(reply, isIntercepted);
  const name = names.find((name) => name && !replay.mayRun(name) && !isIntercepted(name));
  if (name) throw replay.refuseTool(`the model asks for ${name}`);
}

function guardLiveTools(rerun: Rerun, { message }: Fields): void {
  const calls: Fields[] = message?.tool_call_chunks?.length
    ? message.tool_call_chunks
    : message?.tool_calls ?? [];
  guardTools(rerun, calls.map(({ name }) => name));
}

function prepareResult(rerun: Rerun, record: CallRecord): Reply {
  const reply = rerun.replay.comparer.prepareResult(replyOf(record));
  guardTools(rerun, [], reply);
  return reply;
}

function hasBlocks(record: CallRecord): boolean {
  return spanFormat(record.call.span) === "responses";
}

const generate: Answer = async (rerun, model, args, real) => {
  const record = recordFor(rerun, model, args);
  if (!record) {
    const result = await outsideRerun(real) as Fields;
    for (const generation of result.generations) guardLiveTools(rerun, generation);
    return result;
  }
  if (record.error || isCutOff(record)) throw revivedError(record, rerun.options.errors);
  const reply = prepareResult(rerun, record);
  const texts = reply.choices.map((choice) => messageText(choice, ""));
  for (const piece of model.streaming ? toChunks(texts[0]) : []) {
    await (args[2] as Fields | undefined)?.handleLLMNewToken(piece);
  }
  if (isTextModel(model)) return { generations: [texts.map((text) => ({ text }))] };
  const { AIMessage, AIMessageChunk } = await langChain("core/messages");
  // The base class's `withStructuredOutput` takes nothing but a chunk.
  const needsChunk = placeIn()?.within.some((name) => name.startsWith("StructuredOutput"));
  const Class = needsChunk ? AIMessageChunk : AIMessage;
  return {
    generations: reply.choices.map((choice, at) => ({
      text: texts[at],
      message: new Class(messageFields(reply, choice, hasBlocks(record))),
    })),
  };
};

async function* stream(...[rerun, model, args, real]: Parameters<Answer>): AsyncGenerator<unknown> {
  const record = recordFor(rerun, model, args);
  if (!record) {
    for await (const chunk of outsideRerun(real) as AsyncIterable<Fields>) {
      guardLiveTools(rerun, chunk);
      yield chunk;
    }
    return;
  }
  const hasFailed = record.error || isCutOff(record);
  const { ChatGenerationChunk, GenerationChunk } = await langChain("core/outputs");
  const { AIMessageChunk } = await langChain("core/messages");
  const fields = hasFailed && !record.reply
    ? []
    : chunkFields(prepareResult(rerun, record), hasBlocks(record));
  for (const message of fields.map((chunk) => new AIMessageChunk(chunk))) {
    const { text } = message;
    const chunk = isTextModel(model)
      ? new GenerationChunk({ text })
      : new ChatGenerationChunk({ text, message });
    yield chunk;
    const none = undefined;
    await (args[2] as Fields | undefined)?.handleLLMNewToken(text, none, none, none, none, {
      chunk,
    });
  }
  if (hasFailed) throw revivedError(record, rerun.options.errors);
}
