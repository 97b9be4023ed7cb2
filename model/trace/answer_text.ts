// The text of an answer, in what one span returned or in what a graph's run produced.
import { type Message, messageText, readMessage } from "../messages/messages.ts";
import { fieldText, readField } from "../reading/fields.ts";
import { messagesIn } from "../reading/question.ts";
import { outputMessages } from "../reading/span_messages.ts";
import type { Span } from "../span/span.ts";
import { spacedJson } from "../text/format.ts";
import { asRecord, asString, isCutOff, isRecord, parseIfJson } from "../text/json.ts";
import type { Product } from "./product.ts";

/**
 * Fields of a state that hold the answer. The first kind wins over the last message, and the second
 * kind is used only without one.
 */
const ANSWER_FIELDS = ["final_output", "structuredResponse", "final_text", "answer", "output"];
const TEXT_FIELDS = ["text", "content", "response", "reply"];

/**
 * The answer in an agent's output. If that is the state of a graph inside it, there is none,
 * because the graph's product is better at telling what is new.
 */
export function returnedBy(span: Span, hasGraph: boolean): string | undefined {
  const stated = readField(span, "answer");
  if (stated !== undefined) return asString(stated);
  const output = parseIfJson(fieldText(span, "output") ?? "");
  if (hasGraph && isRecord(output) && "messages" in output) return undefined;
  const messages = outputMessages(span);
  const said = finalText(messages.at(-1));
  if (said || isCutOff(output)) return said;
  if (typeof output === "string") return output === "null" ? undefined : output;
  const last = messages.at(-1) ?? readMessage(messagesIn(output).at(-1)) ?? undefined;
  const product = { state: asRecord(output), wrote: () => true };
  if (last) return named(product, ANSWER_FIELDS) ?? finalText(last);
  return isRecord(output) ? textOfProduct(product) : spacedJson(output);
}

export function textOfProduct(product: Product): string | undefined {
  const { state, wrote, message } = product;
  const said = named(product, ANSWER_FIELDS) ?? finalText(message) ?? resultText(message) ??
    named(product, TEXT_FIELDS.filter((key) => asString(state[key])));
  if (said) return said;
  const fields = Object.entries(state).filter(([key]) => wrote(key));
  if (fields.length === 0) return undefined;
  // A sentence can stand alone, but a word such as "SAFE" needs the name of its field.
  const only = fields.length === 1 && asString(fields[0][1]);
  return only && /\S\s+\S/.test(only) ? only : spacedJson(Object.fromEntries(fields));
}

function named({ state, wrote }: Product, keys: readonly string[]): string | undefined {
  const key = keys.find((key) => (state[key] ?? "") !== "" && wrote(key));
  return key && (asString(state[key]) ?? spacedJson(state[key]));
}

/** What the assistant said after its last use of a tool. */
export function finalText(last: Message | undefined): string | undefined {
  if (last?.role !== "assistant") return undefined;
  const parts = last.parts.slice(last.parts.findLastIndex((part) => "id" in part) + 1);
  return messageText({ ...last, parts }) || undefined;
}

/** A graph may end on a tool's result, or on the refusal to run one. */
function resultText(last: Message | undefined): string | undefined {
  const parts = last?.role === "tool" ? last.parts : [];
  return parts.flatMap((part) => part.type === "tool_result" ? part.result : []).join("\n") ||
    undefined;
}
