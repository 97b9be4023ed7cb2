import type { Usage } from "../conventions/convention.ts";
import { toCount } from "../conventions/values.ts";
import type { TextPart, ToolCallPart } from "../messages/message_parts.ts";
import { finishReason, type Message } from "../messages/messages.ts";
import { clip } from "../text/format.ts";
import { asRecord, asString, isRecord, parseJson } from "../text/json.ts";
import type { Delta, Reply, WireFormat } from "./call.ts";

/** A provider answered with an error, or reported one in the middle of a stream. */
export class ProviderError extends Error {
  override name = "ProviderError";
}

/**
 * Reads a provider's response, streamed or not. `onGrowth` gets the reply as far as it has come.
 * Of several answers, it reads the first.
 *
 * @throws {ProviderError}
 */
export async function readResponse(
  format: WireFormat,
  response: Response,
  onGrowth?: (delta: Delta) => void,
): Promise<Reply> {
  if (!response.ok) {
    const text = await response.text();
    throw new ProviderError(`${response.status} ${errorIn(parseJson(text)) ?? clip(text, 300)}`);
  }
  const message: Message = { role: "assistant", parts: [] };
  const reply: Reply = { id: null, model: null, choices: [message], usage: null };
  const calls = new Map<unknown, ToolCallPart>();
  let isEmpty = true;
  for await (const json of documentsIn(response)) {
    const error = errorIn(json);
    if (error) throw new ProviderError(error);
    if (!isRecord(json)) continue;
    isEmpty = false;
    for (const delta of format.readReply(json)) {
      add(reply, calls, delta);
      onGrowth?.(delta);
    }
  }
  if (isEmpty) throw new ProviderError("The answer holds no JSON.");
  return reply;
}

function errorIn(json: unknown): string | undefined {
  const { type, message, error, response } = asRecord(json);
  const stated = error ?? asRecord(response).error ?? (type === "error" ? message : undefined);
  return asString(asRecord(stated).message ?? stated);
}

async function* documentsIn(response: Response): AsyncGenerator<unknown> {
  if (!response.headers.get("content-type")?.includes("event-stream")) {
    return yield* [parseJson(await response.text())].flat();
  }
  let rest = "";
  for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop()!;
    for (const line of lines) if (line.startsWith("data:")) yield parseJson(line.slice(5));
  }
  if (rest.startsWith("data:")) yield parseJson(rest.slice(5));
}

function add(reply: Reply, calls: Map<unknown, ToolCallPart>, delta: Delta): void {
  const [message] = reply.choices;
  reply.id = asString(delta.id) || reply.id;
  reply.model = asString(delta.model) || reply.model;
  for (const type of ["reasoning", "text"] as const) {
    const text = asString(delta[type]);
    if (!text) continue;
    if (message.parts.at(-1)?.type === type) (message.parts.at(-1) as TextPart).text += text;
    else message.parts.push({ type, text });
  }
  const { key, id, name, arguments: piece } = delta.call ?? {};
  if (typeof name === "string" && !calls.has(key)) {
    calls.set(key, { type: "tool_call", id: asString(id) ?? null, name, arguments: "" });
    message.parts.push(calls.get(key)!);
  }
  if (calls.has(key)) calls.get(key)!.arguments += asString(piece) ?? "";
  if (typeof delta.finishReason === "string") {
    message.finishReason = finishReason(delta.finishReason);
  }
  for (const [field, stated] of Object.entries(delta.usage ?? {})) {
    const count = toCount(stated);
    if (count === null) continue;
    reply.usage ??= {
      inputTokens: null,
      outputTokens: null,
      cachedTokens: null,
      cacheWriteTokens: null,
      reasoningTokens: null,
    };
    reply.usage[field as keyof Usage] = count;
  }
}
