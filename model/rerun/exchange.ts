// Answers a request in a provider's wire format: from the recording, or from the real provider.
import { asArray, asString, type JsonRecord } from "../text/json.ts";
import type { ModelRequest, Reply } from "../wire/call.ts";
import { errorResponse, replyResponse, type WireRequest } from "../wire/formats.ts";
import { openAiChat } from "../wire/openai_chat.ts";
import { embeddingsResponse } from "../wire/openai_embeddings.ts";
import { readResponse } from "../wire/read_response.ts";
import { withoutHostedCalls } from "../wire/span_call.ts";
import type { CallRequest } from "./recording/call_request.ts";
import { nameOf } from "./divergence.ts";
import { RerunError } from "./errors.ts";
import { isCutOff } from "./recording/check_recording.ts";
import type { Place } from "./matching/find_match.ts";
import type { CallRecord } from "./recording/call_record.ts";
import { replyOf, statusOf, vectorsOf } from "./recording/results.ts";
import type { Replay } from "./replay.ts";

export interface ExchangeOptions {
  /** Sends the request to the real provider. */
  forward(): Promise<Response>;
  /** The request as the library recorded it, if it did. That is more exact than the HTTP body. */
  asked?: CallRequest;
  place?: Place;
  /** Whether the rerun can answer a tool's calls, so that the tool does not run. */
  isIntercepted?(tool: string): boolean;
}

export interface Exchange {
  response: Response;
  /** The model's answer. It rejects if the call fails, and that rejection may be ignored. */
  reply: Promise<Reply>;
  /** The recorded call that gave the response, if one did. */
  record: CallRecord | null;
}

export function readWireRequest({ format, body, path }: WireRequest): ModelRequest {
  const request = format.readRequest(body, path);
  return { ...request, messages: request.messages.map(withoutHostedCalls) };
}

/**
 * Answers one request. After the rerun has stopped, the response is an error that gives the reason.
 */
export async function exchange(
  replay: Replay,
  wire: WireRequest,
  options: ExchangeOptions,
): Promise<Exchange> {
  const { format } = wire;
  let record: CallRecord | null = null;
  const withReply = (
    response: Response,
    reply = readResponse(format, response.clone()),
  ): Exchange => {
    reply.catch(() => {});
    return { response, reply, record };
  };
  try {
    const request = options.asked?.request ?? readWireRequest(wire);
    const asked = options.asked ??
      { kind: "model", name: request.model ?? "", request, isOwn: false };
    replay.guardUnaskedTools(options.isIntercepted);
    record = replay.take(asked, options.place);
    if (!record) {
      const live = withReply(await options.forward());
      // The answer is held back until it is known not to ask for a tool that must not run.
      if (!request.tools.every(({ name }) => replay.mayRun(name))) {
        await live.reply.then((reply) => replay.guardTools(reply, options.isIntercepted), () => {});
      }
      return live;
    }
    const recorded = replay.comparer.prepareResult(replyOf(record));
    const reply = replay.mayGoLive ? withSignedReasoning(recorded) : recorded;
    const { error } = record;
    if (!error && !isCutOff(record)) {
      replay.guardTools(reply, options.isIntercepted);
      return withReply(replyResponse(wire, reply), Promise.resolve(reply));
    }
    const message = error?.message ?? "The recorded call was stopped before it had an answer.";
    return withReply(
      record.reply && format.isStreamed(wire.body, wire.path)
        ? replyResponse(wire, reply, message)
        : errorResponse(format, statusOf(record) ?? 500, message),
    );
  } catch (error) {
    if (!(error instanceof RerunError)) throw error;
    record = null;
    return withReply(errorResponse(format, 400, error.message));
  }
}

/**
 * Drops reasoning that has no signature. The program would send it back, and a real provider
 * refuses that.
 */
function withSignedReasoning(reply: Reply): Reply {
  if (reply.signatures?.some((fields) => fields.signature || fields.encrypted_content)) {
    return reply;
  }
  const choices = reply.choices.map((message) => ({
    ...message,
    parts: message.parts.filter(({ type }) => type !== "reasoning"),
  }));
  return { ...reply, choices };
}

/** {@link exchange} for a request to OpenAI's embeddings. */
export async function exchangeEmbeddings(
  replay: Replay,
  body: JsonRecord,
  { forward, asked, place }: ExchangeOptions,
  onAnswer?: (record: CallRecord | null) => void,
): Promise<Response> {
  const name = asString(body.model) ?? "";
  try {
    const given = [body.input].flat();
    const record = replay.take(asked ?? { kind: "embedding", name, given, isOwn: false }, place);
    if (record?.error) {
      return errorResponse(openAiChat, statusOf(record) ?? 500, record.error.message);
    }
    const vectors = record && recordedVectors(replay, record);
    onAnswer?.(vectors && record);
    return vectors ? embeddingsResponse(body, vectors) : await forward();
  } catch (error) {
    if (!(error instanceof RerunError)) throw error;
    return errorResponse(openAiChat, 400, error.message);
  }
}

/**
 * Returns the vectors of a recorded embedding call, or `null` if the real model is to be asked.
 *
 * @throws {RerunError} when they were not kept, and the code may depend on them.
 */
export function recordedVectors(replay: Replay, record: CallRecord): number[][] | null {
  const vectors = vectorsOf(record);
  if (vectors.length > 0) return vectors;
  if (replay.mayGoLive) return null;
  const size = Number(record.call.span.attributes.get("gen_ai.embeddings.dimension.count"));
  // These vectors only fill a store whose searches the recording answers, so their values do not
  // matter.
  const isSearched = replay.answers("retrieval") &&
    replay.recording.records.some(({ kind, time }) => kind === "retrieval" && time > record.time);
  if (isSearched && size > 0) return asArray(record.given).map(() => new Array(size).fill(1));
  throw replay.stop(
    `Stopped, because the recording did not keep the vectors of ${nameOf(record)}.`,
  );
}
