import { asRecord, asString, type JsonRecord, parseJson, stringifyJson } from "../text/json.ts";
import { anthropic } from "./anthropic.ts";
import type { FormatName, Reply, WireFormat } from "./call.ts";
import { gemini } from "./gemini.ts";
import { openAiChat } from "./openai_chat.ts";
import { openAiResponses } from "./openai_responses.ts";

export const FORMATS: Record<FormatName, WireFormat> = {
  chat: openAiChat,
  responses: openAiResponses,
  anthropic,
  gemini,
};

/** The format of the requests that go to a path. */
export function formatAt(path: string): WireFormat | undefined {
  return Object.values(FORMATS).find(({ paths }) => paths.test(path));
}

/** A request as it goes to a provider. */
export interface WireRequest {
  format: WireFormat;
  path: string;
  body: JsonRecord;
}

/**
 * What a provider would send for a reply: a stream or a whole body, as the request asked. A stream
 * with a `failure` breaks off after the reply's text.
 */
export function replyResponse(
  { format, path, body }: WireRequest,
  reply: Reply,
  failure?: string,
): Response {
  if (!format.isStreamed(body, path)) return jsonResponse(format.writeReply(reply));
  const events = format.writeEvents(reply, body);
  if (failure !== undefined) {
    const said = events.findLastIndex((event) => format.readReply(event).some(({ text }) => text));
    events.splice(said + 1, Infinity, { type: "error", ...format.writeError(500, failure) });
  }
  // Unless it is asked for events, Gemini streams one JSON list.
  if (format === gemini && !/[?&](?:\$|%24)?alt=sse/.test(path)) return jsonResponse(events);
  const lines = events.map((event) =>
    `${event.type ? `event: ${event.type}\n` : ""}data: ${stringifyJson(event)}\n\n`
  );
  if (format.lastData) lines.push(`data: ${format.lastData}\n\n`);
  return new Response(lines.join(""), { headers: { "content-type": "text/event-stream" } });
}

/** An error as a provider would send it, with the header that keeps the SDKs from retrying. */
export function errorResponse(
  format: WireFormat,
  status: number,
  message: string,
): Response {
  // Some SDKs put the status and the provider's whole body in their error's message.
  const said = message.replace(/^(?:Error code: )?\d{3}(?: -)? /, "");
  const own = asRecord(parseJson(said));
  const body = asString(asRecord(own.error).message) ? own : format.writeError(status, said);
  return jsonResponse(body, status, { "x-should-retry": "false", "retry-after-ms": "1" });
}

export function jsonResponse(json: unknown, status = 200, headers = {}): Response {
  return new Response(stringifyJson(json), {
    status,
    headers: { "content-type": "application/json", ...headers },
  });
}
