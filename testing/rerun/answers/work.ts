// Answers the work of a `withSpan`, in the form in which that work gave its result.
import { types } from "node:util";
import { messageText } from "../../../model/messages/messages.ts";
import { spanRetrieval } from "../../../model/reading/retrieval.ts";
import type { CallRequest } from "../../../model/rerun/recording/call_request.ts";
import { isCutOff } from "../../../model/rerun/recording/check_recording.ts";
import type { CallRecord } from "../../../model/rerun/recording/call_record.ts";
import { formsOf, parsedResult, replyOf, valueIn } from "../../../model/rerun/recording/results.ts";
import { parseIfJson } from "../../../model/text/json.ts";
import {
  finishOf,
  type FormatName,
  partsOf,
  type Reply,
  toChunks,
} from "../../../model/wire/call.ts";
import { FORMATS } from "../../../model/wire/formats.ts";
import type { Interceptor } from "../../../tracing/rerun_hooks.ts";
import { isTraced } from "./clients.ts";
import { chunkFields, messageFields } from "./langchain_reply.ts";
import { langChain } from "../imports.ts";
import { markReplayed } from "../mark_replayed.ts";
import { revivedError, withRecordedTypes } from "../revive.ts";
import { outsideRerun, type Rerun } from "../state.ts";
import { isReplaced, replacedResult, reserveTool } from "./tools.ts";

/** The shapes of a model's answer that the library notes. */
const SHAPES = ["text", "langchain", "other", ...Object.keys(FORMATS)];
/** How the ids of a provider's responses begin, for a recording that has no shape. */
const ID_PREFIXES: Record<string, FormatName> = {
  chatcmpl: "chat",
  resp: "responses",
  msg: "anthropic",
};

export function answerWork(rerun: Rerun, asked: CallRequest, work: object): Interceptor {
  const answer = reserveTool(rerun, asked);
  const isAsync = types.isAsyncFunction(work) && !types.isGeneratorFunction(work);
  return (run) => {
    let record: CallRecord | null;
    try {
      record = answer();
    } catch (error) {
      if (isAsync) return Promise.reject(error);
      throw error;
    }
    if (asked.kind !== "tool") markReplayed(record);
    if (!record && !isReplaced(rerun, asked)) {
      if (asked.kind === "model") guardUntracedTools(rerun);
      return asked.kind === "tool" ? run() : outsideRerun(run);
    }
    const give = (): unknown =>
      isReplaced(rerun, asked) ? replacedResult(rerun, asked, record) : resultOf(rerun, record!);
    return isAsync || (record && formsOf(record).includes("promise"))
      ? Promise.resolve().then(give)
      : give();
  };
}

/**
 * Stops before a live call if the recording has untraced tools, because the answer cannot be
 * checked.
 */
function guardUntracedTools({ replay }: Rerun): void {
  const tool = replay.recording.records.find(({ isImplied, name }) =>
    isImplied && !replay.mayRun(name)
  );
  if (tool) throw replay.refuseTool(`the real model may ask for ${tool.name}`);
}

function resultOf(rerun: Rerun, record: CallRecord): unknown {
  const { replay, options } = rerun;
  const isStream = formsOf(record).includes("stream");
  const error = record.error || isCutOff(record) ? revivedError(record, options.errors) : undefined;
  if (error && !isStream) throw error;
  if (!record.reply) {
    const value = replay.comparer.prepareResult(valueOf(record));
    const { yielded = value, value: returned } = Object(value);
    return isStream ? streamOf(yielded ?? [], error, returned) : withRecordedTypes(record, value);
  }
  const reply = replay.comparer.prepareResult(replyOf(record));
  replay.guardTools(reply, (name) => isTraced(rerun, name));
  const shape = SHAPES.find((shape) => formsOf(record).includes(shape)) ??
    ID_PREFIXES[reply.id?.split(/[-_]/)[0] ?? ""] ?? "text";
  if (shape === "langchain") return langChainResult(reply, isStream, error);
  const format = FORMATS[shape as FormatName];
  const text = messageText(reply.choices[0], "");
  if (isStream) return streamOf(format?.writeEvents(reply, {}) ?? toChunks(text), error);
  if (format) {
    return { ...format.writeReply(reply), ...shape === "responses" && { output_text: text } };
  }
  return shape === "text" ? text : plainResult(reply, text);
}

function valueOf(record: CallRecord): unknown {
  const { span } = record.call;
  if (record.kind === "tool") return parsedResult(record);
  const value = valueIn(span, "output");
  return value === undefined ? spanRetrieval(span)?.documents ?? undefined : value;
}

/**
 * A stream of recorded items. It supports both `for` and `for await`, as the original may have been
 * either.
 */
function streamOf(items: unknown[], error?: Error, returned?: unknown): Iterable<unknown> {
  function* all(): Generator<unknown> {
    yield* items;
    if (error) throw error;
    return returned;
  }
  const stream = all();
  return Object.assign(stream, { [Symbol.asyncIterator]: () => stream });
}

async function langChainResult(reply: Reply, isStream: boolean, error?: Error): Promise<unknown> {
  const { AIMessage, AIMessageChunk } = await langChain("core/messages");
  return isStream
    ? streamOf(chunkFields(reply, false).map((fields) => new AIMessageChunk(fields)), error)
    : new AIMessage(messageFields(reply, reply.choices[0], false));
}

/**
 * Builds a result for a call whose shape is unknown, with the answer under all the common field
 * names.
 */
function plainResult({ id, model, choices: [message], usage }: Reply, text: string): unknown {
  const calls = partsOf(message, "tool_call")
    .map(({ id, name, arguments: given }) => ({ id, name, args: parseIfJson(given) }));
  return {
    id: id ?? undefined,
    model,
    text,
    content: text,
    tool_calls: calls,
    finishReason: finishOf(message),
    usage: usage && { inputTokens: usage.inputTokens, outputTokens: usage.outputTokens },
  };
}
