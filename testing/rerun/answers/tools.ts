// Answers tools, searches and LangChain's embeddings.
import { spanRetrieval } from "../../../model/reading/retrieval.ts";
import type { CallRequest } from "../../../model/rerun/recording/call_request.ts";
import { recordedVectors } from "../../../model/rerun/exchange.ts";
import { isCutOff } from "../../../model/rerun/recording/check_recording.ts";
import type { CallRecord } from "../../../model/rerun/recording/call_record.ts";
import {
  formsOf,
  parsedResult,
  questionsOfTool,
  toolResult,
} from "../../../model/rerun/recording/results.ts";
import { isRecord } from "../../../model/text/json.ts";
import type { Fields } from "../../../tracing/fields.ts";
import type { Interceptor } from "../../../tracing/rerun_hooks.ts";
import { langChain } from "../imports.ts";
import { markReplayed } from "../mark_replayed.ts";
import { revivedCommand, revivedError, withRecordedTypes } from "../revive.ts";
import { outsideRerun, placeIn, type Rerun, reserve, take } from "../state.ts";

/** A tool of LangChain's, or of a provider's tool loop. */
interface ToolCall {
  config?: unknown;
  hasArtifact?: boolean;
  isRefused?: boolean;
}

export function answerTool(rerun: Rerun, asked: CallRequest, call: ToolCall): Interceptor {
  const { replay, options } = rerun;
  const { toolCall }: Fields = Object(call.config);
  // Another SDK records the model's own arguments, to which a schema has not yet added its defaults.
  const asModelAsked = toolCall && { ...asked, given: toolCall.args };
  const isForeign = asModelAsked && replay.peek(asModelAsked, placeIn())?.isOwn === false;
  const answer = reserveTool(rerun, isForeign ? asModelAsked : asked, call.isRefused);
  const inTuple = (result: unknown, artifact?: unknown): unknown =>
    call.hasArtifact ? [result, artifact] : result;

  async function recordedResult(record: CallRecord): Promise<unknown> {
    const questions = questionsOfTool(replay.recording, record);
    const { interrupt } = questions.length > 0 ? await langChain("langgraph") : {} as Fields;
    for (const question of questions) interrupt(replay.comparer.prepareResult(question));
    const given = replay.comparer.prepareResult(toolResult(record));
    if (!given && (record.error || isCutOff(record))) throw revivedError(record, options.errors);
    const { result, artifact } = given ?? {};
    const forms = formsOf(record);
    if (forms.includes("command") || (record.isOwn && isCommandShaped(result))) {
      return await revivedCommand(result as Fields, forms.includes("parent"));
    }
    if (!toolCall?.id || !(record.error || record.shown?.failed)) {
      return inTuple(withRecordedTypes(record, result), artifact);
    }
    const { ToolMessage } = await langChain("core/messages");
    const { name } = asked;
    return inTuple(
      new ToolMessage({ content: result, name, tool_call_id: toolCall.id, status: "error" }),
    );
  }

  return (run) => {
    let record: CallRecord | null;
    try {
      record = answer();
    } catch (error) {
      return Promise.reject(error);
    }
    if (isReplaced(rerun, asked) && !(record && isCutOff(record))) {
      return Promise.resolve().then(() => replacedResult(rerun, asked, record)).then(inTuple);
    }
    return record ? recordedResult(record) : run();
  };
}

/**
 * Matches a tool call. In a live rerun, a refused or replaced call need not be in the recording.
 */
export function reserveTool(
  rerun: Rerun,
  asked: CallRequest,
  isRefused = false,
): () => CallRecord | null {
  return reserve(() => {
    const isHarmless = isRefused || isReplaced(rerun, asked);
    const { replay } = rerun;
    return isHarmless && replay.mayGoLive && !replay.failure && !replay.peek(asked, placeIn())
      ? null
      : take(rerun, asked);
  });
}

export function isReplaced({ options }: Rerun, { kind, name }: CallRequest): boolean {
  return kind === "tool" && Object.hasOwn(options.replace ?? {}, name);
}

/** Returns the user's replacement for a tool's result, or throws it if it is an error. */
export function replacedResult(
  rerun: Rerun,
  asked: CallRequest,
  record: CallRecord | null,
): unknown {
  const given = rerun.options.replace![asked.name];
  rerun.replaced.add(asked.name);
  const result = typeof given === "function"
    ? given(asked.given, record ? withRecordedTypes(record, parsedResult(record)) : undefined)
    : given;
  if (result instanceof Error) throw result;
  return result;
}

/**
 * Recordings by version 0.1 of the library do not mark commands, so they are recognised by shape.
 */
function isCommandShaped(result: unknown): boolean {
  return isRecord(result) && Object.keys(result).join() === "update,goto";
}

export function answerRetrieval(rerun: Rerun, asked: CallRequest, hasScores = false): Interceptor {
  return answering(rerun, asked, async (record) => {
    const { Document } = await langChain("core/documents");
    const documents = rerun.replay.comparer.prepareResult(
      spanRetrieval(record.call.span)!.documents ?? [],
    );
    return documents.map(({ id, content, metadata, score }) => {
      const fields = { id: id ?? undefined, pageContent: content ?? "", metadata: metadata ?? {} };
      return hasScores ? [new Document(fields), score] : new Document(fields);
    });
  });
}

export function answerEmbeddings(rerun: Rerun, asked: CallRequest, isList: boolean): Interceptor {
  return answering(rerun, asked, (record) => {
    const vectors = recordedVectors(rerun.replay, record);
    if (vectors) markReplayed(record);
    return isList ? vectors : vectors && vectors[0];
  });
}

/** `resultOf` may give `null`, to have the call made for real after all. */
function answering(
  rerun: Rerun,
  asked: CallRequest,
  resultOf: (record: CallRecord) => unknown,
): Interceptor {
  const answer = reserve(() => take(rerun, asked));
  return async (run) => {
    const record = answer();
    if (record && (record.error || isCutOff(record))) {
      throw revivedError(record, rerun.options.errors);
    }
    return await (record && resultOf(record)) ?? await outsideRerun(run);
  };
}
