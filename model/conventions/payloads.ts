// Many senders record a model call as the request and the response themselves.
import { finishReason, type Message, readMessages } from "../messages/messages.ts";
import { asArray, asRecord, asString, type JsonRecord } from "../text/json.ts";
import type { Usage } from "./convention.ts";
import { readUsage } from "./usage.ts";
import { messageList, withSystem } from "./values.ts";

/** The conversation in a request to any provider, or in a bare list, with the system prompt first. */
export function requestMessages(json: unknown): Message[] | undefined {
  if (json === undefined) return undefined;
  const request = asRecord(json);
  const list = request.messages ?? request.input ?? request.contents ?? json;
  // LangChain records a batch of one conversation.
  const messages = readMessages(list) ?? readMessages(asArray(list)[0]) ??
    (request.model && typeof list === "string" ? messageList(list, "user") : undefined);
  const { system_instruction, systemInstruction } = { ...request, ...asRecord(request.config) };
  const system = request.instructions ?? request.system ?? system_instruction ?? systemInstruction;
  return messages && withSystem(system, messages);
}

/** What the model said in a response of any provider, or in a bare message or list. */
export function responseMessages(json: unknown): Message[] | undefined {
  if (json === undefined) return undefined;
  const response = asRecord(json);
  const choices = choicesIn(response);
  const inner = response.message ?? asRecord(response.output).message ?? response.content;
  const messages = readMessages(choices.map(({ message, content }) => message ?? content)) ??
    readMessages(response.output) ?? readMessages(response.messages) ?? readMessages([json]) ??
    readMessages([asRecord(inner)]) ?? readMessages(json);
  if (!messages) return undefined;
  const end = { ...response, ...choices.at(-1) };
  const reason = asString(
    end.finish_reason ?? end.finishReason ?? end.stop_reason ?? end.stopReason,
  );
  if (reason) messages[messages.length - 1].finishReason ??= finishReason(reason);
  return messages;
}

export function responseUsage(json: unknown): Usage | undefined {
  const response = asRecord(json);
  const { kwargs } = asRecord(choicesIn(response)[0]?.message);
  return readUsage(
    response.usage ?? response.usage_metadata ?? response.usageMetadata ??
      asRecord(kwargs).usage_metadata,
  );
}

function choicesIn({ choices, generations, candidates }: JsonRecord): JsonRecord[] {
  return asArray(choices ?? generations ?? candidates).flat().map(asRecord);
}
