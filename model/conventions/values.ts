import { asArray, asRecord, isRecord, type JsonRecord, parseIfJson, textOf } from "../text/json.ts";
import { type Message, nameToolResults, readMessage } from "../messages/messages.ts";
import type { Attributes, Span } from "../span/span.ts";
import type { Entries } from "./convention.ts";

/** An attribute as text. Structured values become JSON. */
export function textAt(attributes: Attributes, key: string): string | undefined {
  const value = attributes.get(key);
  return value === undefined || value === null ? undefined : textOf(value);
}

/** An attribute that holds JSON text or a structured value. Other text comes back as it is. */
export function jsonAt(attributes: Attributes, key: string): unknown {
  const value = attributes.get(key);
  return typeof value === "string" ? parseIfJson(value) : value;
}

/** An attribute of the last event of a name, as text. */
export function inEvent({ events }: Span, name: string, key: string): string | undefined {
  const event = events.findLast((event) => event.name === name);
  return event && textAt(event.attributes, key);
}

/** The attributes whose keys have a prefix, by the rest of the key. */
export function under(
  attributes: Attributes,
  prefix: string,
  read = (key: string): unknown => attributes.get(key),
): Entries {
  const entries: Entries = [];
  for (const key of attributes.keys(prefix)) {
    if (key.startsWith(prefix)) entries.push([key.slice(prefix.length), read(key)]);
  }
  return entries;
}

/** The entries of an attribute that holds an object. */
export function entriesAt(attributes: Attributes, key: string): Entries {
  return attributes.has(key) ? Object.entries(asRecord(jsonAt(attributes, key))) : [];
}

/** A finite number, whether it was sent as an integer, a double or text. */
export function toNumber(value: unknown): number | null {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return Number.isFinite(number) ? number as number : null;
}

/** A finite number that is not negative. */
export function toAmount(value: unknown): number | null {
  const amount = toNumber(value);
  return amount !== null && amount >= 0 ? amount : null;
}

export function toCount(value: unknown): number | null {
  const count = toAmount(value);
  return Number.isSafeInteger(count) ? count : null;
}

/** The messages in a list that is known to be a conversation. No item is left out. */
export function messageList(json: unknown, role: "user" | "assistant"): Message[] | undefined {
  if (json === undefined || json === null) return undefined;
  const messages = (Array.isArray(json) ? json : [json]).map((item) =>
    readMessage(item) ?? readMessage({ content: null, ...asRecord(item) }) ??
      readMessage({ role, content: asRecord(item).parts ?? asRecord(item).content ?? item })
  );
  return nameToolResults(messages.filter((message) => message !== null));
}

/** Bedrock names a part by its only key. */
const PART_KEY = /^(text|toolUse|toolResult|reasoningContent|image|document)$/;

/**
 * Decodes message content that was sent as text, in which `null` means none and a list of parts is
 * JSON.
 */
export function readContent(text: string): unknown {
  if (text === "null") return "";
  const parts = text.startsWith("[") ? asArray(parseIfJson(text)).map(asRecord) : [];
  const isPart = (part: JsonRecord) => part.type || PART_KEY.test(Object.keys(part).join());
  return parts.length > 0 && parts.every(isPart) ? parts : text;
}

/** Puts the system prompt first, unless the conversation has one of its own. */
export function withSystem(system: unknown, messages: Message[] = []): Message[] {
  if (!system || messages.some((message) => message.role === "system")) return messages;
  // Gemini takes instructions as the parts of a message, whose role means nothing.
  const { parts } = asRecord(system);
  const first = (parts ? null : readMessage(asArray(system)[0] ?? system)) ??
    readMessage({ role: "system", content: parts ?? system });
  return first?.parts.length ? [first, ...messages] : messages;
}

/**
 * A prototype for objects whose keys come from senders, so that `__proto__` is an ordinary key.
 * Having no prototype would do that too, but V8 makes a slow hash table of such an object.
 */
const NO_PROPERTIES = Object.create(null);

/**
 * Gathers the attributes named `<prefix><index>.<rest>` into one object for each index, keyed
 * by the rest, in the order of the numbers.
 */
export function indexed(source: Attributes | JsonRecord, prefix: string): JsonRecord[] {
  const isPlain = !isAttributes(source);
  let items: Map<number, JsonRecord> | undefined;
  for (const key of isPlain ? Object.keys(source) : source.keys(prefix)) {
    const match = key.startsWith(prefix) && /^(\d+)\.(.+)/.exec(key.slice(prefix.length));
    if (!match) continue;
    let item = (items ??= new Map()).get(+match[1]);
    if (!item) items.set(+match[1], item = Object.create(NO_PROPERTIES));
    item[match[2]] = isPlain ? source[key] : source.get(key);
  }
  return items ? [...items].sort(([a], [b]) => a - b).map(([, item]) => item) : [];
}

function isAttributes(source: Attributes | JsonRecord): source is Attributes {
  return typeof source.get === "function";
}

/** The arguments in a recorded call, `{ args, kwargs }`, or `undefined` for any other value. */
export function callArguments(json: unknown): { args: unknown[]; kwargs: JsonRecord } | undefined {
  if (!isRecord(json) || !Array.isArray(json.args)) return undefined;
  if (Object.keys(json).some((key) => key !== "args" && key !== "kwargs")) return undefined;
  return { args: json.args, kwargs: asRecord(json.kwargs) };
}
