// Answers an instrumented OpenAI or Anthropic client at its `fetch`, so that its own parsing,
// helpers and error classes still run.
import { context, createContextKey, trace } from "@opentelemetry/api";
import type { CallRequest } from "../../../model/rerun/recording/call_request.ts";
import {
  exchange,
  exchangeEmbeddings,
  type ExchangeOptions,
} from "../../../model/rerun/exchange.ts";
import { statusOf } from "../../../model/rerun/recording/results.ts";
import { asRecord, parseJson } from "../../../model/text/json.ts";
import type { FormatName } from "../../../model/wire/call.ts";
import { FORMATS } from "../../../model/wire/formats.ts";
import type { Fields } from "../../../tracing/fields.ts";
import { isInScorer } from "../../evaluate/judge_calls.ts";
import { markReplayed } from "../mark_replayed.ts";
import { revivedError } from "../revive.ts";
import { outsideRerun, placeIn, type Rerun } from "../state.ts";

type Answer = (body: unknown, forward: () => Promise<Response>) => Promise<Response>;

const ANSWER = createContextKey("nodeartifact rerun answer");

const FORMAT_NAMES: Record<string, FormatName> = {
  "chat.completions.create": "chat",
  "responses.create": "responses",
  "messages.create": "anthropic",
};

const patched = new WeakSet<object>();

/** `path` names the client's method, and `send` calls it with more options. */
export function answerRequest(
  rerun: Rerun,
  asked: CallRequest,
  { client, path, send }: { client: Fields; path: string; send(options?: Fields): unknown },
): unknown {
  const { replay } = rerun;
  const format = FORMATS[FORMAT_NAMES[path.replace(/^beta\./, "")]];
  if (!format && asked.kind !== "embedding") {
    throw replay.stop(`Stopped, because nothing can stand in for the client's ${path}().`);
  }
  interceptClient(client);
  const place = placeIn();
  const span = trace.getActiveSpan();
  let isLive = false;
  const answer: Answer = async (text, real) => {
    // The SDK retries a real request that has failed.
    const forward = (): Promise<Response> => (isLive = true, outsideRerun(real));
    const body = asRecord(parseJson(String(text)));
    if (isLive && !asked.request?.tools.length) return await forward();
    const options: ExchangeOptions = {
      forward,
      asked,
      place,
      isIntercepted: (name) => isTraced(rerun, name),
    };
    if (!format) {
      return await exchangeEmbeddings(
        replay,
        body,
        options,
        (record) => markReplayed(record, span),
      );
    }
    const { response, record } = await exchange(replay, { format, path: "", body }, options);
    markReplayed(record, span);
    // The SDK turns this into its error for a connection that failed or timed out.
    if (record?.error && !record.reply && !statusOf(record)) throw revivedError(record);
    return response;
  };
  const options = replay.mayGoLive ? {} : { maxRetries: 0 };
  return context.with(context.active().setValue(ANSWER, answer), () => send(options));
}

/** Whether the recording shows that the library sees the calls of a tool, and can answer them. */
export function isTraced({ replay, options }: Rerun, tool: string): boolean {
  // A judge returns its verdict as a tool call, which is never run.
  if (isInScorer() && !replay.recording.records.some(({ name }) => name === tool)) return true;
  const tools = replay.recording.records.filter(({ kind, isOwn }) => kind === "tool" && isOwn);
  // A tool that the recording lacks is assumed to be traced only if the user has replaced its
  // result.
  return tools.some(({ name }) => name === tool) ||
    (tools.length > 0 && Object.hasOwn(options.replace ?? {}, tool));
}

function interceptClient(client: Fields): void {
  if (patched.has(client)) return;
  patched.add(client);
  const { fetch } = client;
  client.fetch = (url: unknown, init?: RequestInit): Promise<Response> => {
    const answer = context.active().getValue(ANSWER) as Answer | undefined;
    // The key is removed, because a copy of the client wraps this function again.
    const real = (): Promise<Response> =>
      context.with(context.active().deleteValue(ANSWER), () => fetch(url, init));
    return answer ? answer(init?.body, real) : real();
  };
}
