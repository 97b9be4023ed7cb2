// Normalises a recorded call and a new one, so that their model, prompt and settings can be
// compared.
import type { Aspect } from "../../compare/content.ts";
import { plainForm } from "../../compare/plain_form.ts";
import type { Part } from "../../messages/message_parts.ts";
import type { Message } from "../../messages/messages.ts";
import {
  asArray,
  asRecord,
  isRecord,
  type JsonRecord,
  parseIfJson,
  stringifyJson,
  textOf,
} from "../../text/json.ts";
import type { ModelRequest } from "../../wire/call.ts";
import type { CallRequest } from "../recording/call_request.ts";

/** The two sides of one aspect. */
export interface FormPair {
  aspect: Aspect;
  a: unknown;
  b: unknown;
}

const INTERRUPT_ID = /^[\da-f]{32}$/;
/** SDKs wrap a tool's result in an object under one of these, for a provider or for a span. */
const RESULT_KEYS = ["result", "output", "content", "return_value", "error"];

/** A line of a JavaScript or Python stack, also in a JSON text. */
const FRAME = /(?:\n|\\n)(?: {4}at [^\n"]*?(?=\n|\\n|"|$)| {2}File \\?"[^\n]*?", line \d+)/g;

/** A cache of each prompt's loose form, at index 0, and its exact form, at index 1. */
const promptForms = new WeakMap<ModelRequest, unknown[][]>();
const answerCounts = new WeakMap<ModelRequest, number>();

/**
 * The pairs of values that must be equal for a recorded call to answer a new one. If different SDKs
 * recorded the two, only what both of them state is compared, and layout is ignored.
 */
export function formPairs(recorded: CallRequest, asked: CallRequest): FormPair[] {
  const isExact = recorded.isOwn && asked.isOwn;
  const [a, b] = [recorded.request, asked.request];
  if (!a || !b || a.messages.length + b.messages.length === 0) {
    const [left, right] = [recorded, asked].map((ask) => givenForm(ask, isExact));
    const aspect = { tool: "arguments", pause: "interrupt" }[asked.kind as string] ?? "input";
    return [{ aspect: aspect as Aspect, a: left, b: right }];
  }
  const prompt: FormPair = {
    aspect: "prompt",
    a: promptForm(a, isExact),
    b: promptForm(b, isExact),
  };
  // A model without a name, such as a test's fake, matches any model and any settings.
  if (!a.model || !b.model) return [prompt];
  const model = isSameModel(a.model, b.model, isExact) ? a.model : b.model;
  return [
    { aspect: "model", a: a.model, b: model },
    prompt,
    { aspect: "settings", a: settingsForm(a, b, isExact), b: settingsForm(b, a, isExact) },
  ];
}

/** A span may name the version that answered, and a gateway puts its provider in front. */
function isSameModel(recorded: string, asked: string, isExact: boolean): boolean {
  if (isExact) return recorded === asked;
  const [a, b] = [recorded, asked].map((name) => name.replace(/^.*\//, "").replace(/-latest$/, ""));
  return a === b || (a.startsWith(b) && /^[-@](?:\d{3}|preview)/.test(a.slice(b.length)));
}

function plain(value: unknown): unknown {
  return plainForm({ value, shortened: false }, true);
}

function givenForm({ kind, given = null }: CallRequest, isExact: boolean): unknown {
  const inAnyOrder = (items: unknown[]): unknown[] =>
    items.map(plain).sort((a, b) => stringifyJson(a) < stringifyJson(b) ? -1 : 1);
  if (kind === "pause") return inAnyOrder(given as unknown[]);
  if (kind === "resume" && isKeyedByInterrupt(given)) {
    const answers = inAnyOrder(Object.values(given));
    return answers.length === 1 ? answers[0] : answers;
  }
  if (isExact || !isRecord(given)) return plain(given);
  if (kind === "retrieval") return plain(given.query ?? given);
  // LangChain gives a tool that takes one text an object of this shape.
  return plain(Object.keys(given).join() === "input" ? given.input : given);
}

/** Whether a run was resumed with an answer for each of its interrupts, by their ids. */
export function isKeyedByInterrupt(answer: unknown): answer is JsonRecord {
  const keys = isRecord(answer) ? Object.keys(answer) : [];
  return keys.length > 0 && keys.every((key) => INTERRUPT_ID.test(key));
}

function settingsForm(own: ModelRequest, other: ModelRequest, isExact: boolean): unknown {
  if (isExact) {
    const tools = Object.fromEntries(own.tools.map(({ name, ...rest }) => [name, rest]));
    return plain({ ...own.settings, tools });
  }
  // SDKs rewrite schemas and tool choices on their way to the provider.
  const numbers = Object.entries(own.settings)
    .filter(([name, value]) => typeof value === "number" && name in other.settings)
    // Some pass a setting through a 32-bit number.
    .map(([name, value]) => [name, Number(value.toPrecision(7))]);
  const described = new Set(
    other.tools.flatMap(({ name, description }) => description ? name : []),
  );
  const tools = own.tools.map(({ name, description }) => [
    name,
    described.has(name) && description ? collapseSpaces(description) : "",
  ]);
  const hasTools = own.tools.length > 0 && other.tools.length > 0;
  return plain({
    ...Object.fromEntries(numbers),
    tools: hasTools ? Object.fromEntries(tools) : {},
  });
}

/**
 * Whether two prompts have equally many assistant messages. This quick test rules out most pairs.
 */
export function mayBeAlike({ request: a }: CallRequest, { request: b }: CallRequest): boolean {
  return !a || !b || answersIn(a) === answersIn(b);
}

function answersIn(request: ModelRequest): number {
  if (!answerCounts.has(request)) {
    const answers = joinMessages(request.messages, true).filter(({ role }) => role === "assistant");
    answerCounts.set(request, answers.length);
  }
  return answerCounts.get(request)!;
}

function promptForm(request: ModelRequest, isExact: boolean): unknown[] {
  const forms = promptForms.get(request) ?? [];
  promptForms.set(request, forms);
  return forms[Number(isExact)] ??= plainForm({
    value: null,
    messages: joinMessages(request.messages, isExact),
    shortened: false,
  }, false) as unknown[];
}

/** Joins adjacent messages and drops reasoning, because APIs differ in both. */
function joinMessages(messages: readonly Message[], isExact: boolean): Message[] {
  const result: Message[] = [];
  for (const { role, parts: all } of isExact ? messages : withResultsAsText(messages)) {
    const parts = all.filter(({ type }) => type !== "reasoning").map(withoutStack);
    if (parts.length === 0) continue;
    const last = result.at(-1);
    const joins = last?.role === role && (role === "assistant" || !isExact);
    if (joins) last.parts.push(...parts);
    else result.push({ role, parts });
  }
  return isExact ? result : result.map(looseMessage);
}

/** An SDK that keeps no tool calls in its conversation sends the results as the user's words. */
function withResultsAsText(messages: readonly Message[]): readonly Message[] {
  const isTied = (part: Part): boolean => part.type === "tool_call" || ("id" in part && !!part.id);
  if (messages.some(({ parts }) => parts.some(isTied))) return messages;
  return messages.map(({ role, parts }) => ({
    role: role === "tool" ? "user" : role,
    parts: parts.map((part) =>
      part.type === "tool_result" ? { type: "text", text: part.result } : part
    ),
  }));
}

/** A tool's error may reach the model with its stack, which depends on the machine and on timing. */
function withoutStack(part: Part): Part {
  const hasStack = part.type === "tool_result" && / {2}(?:at|File) /.test(part.result);
  return hasStack ? { ...part, result: part.result.replace(FRAME, "") } : part;
}

function looseMessage({ role, parts }: Message): Message {
  const text = collapseSpaces(
    parts.flatMap((part) => part.type === "text" ? part.text : []).join(" "),
  );
  const others = parts.flatMap((part): Part[] => {
    if (part.type === "tool_result") {
      return [{ ...part, result: unwrapResult(part.result), failed: false }];
    }
    if (part.type === "tool_call") return [{ ...part, arguments: part.arguments || "{}" }];
    return "url" in part
      ? [{ ...part, url: part.url?.replace(/^data:[^,]*,/, "data:,") ?? null }]
      : [];
  });
  return { role, parts: text ? [{ type: "text", text }, ...others] : others };
}

function collapseSpaces(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ").trim();
}

function unwrapResult(result: string): string {
  const parsed = parseIfJson(result);
  // Some SDKs record a result as Bedrock's list of blocks, whichever provider they use.
  const [block, more] = asArray(parsed).map(asRecord);
  const value = !more && Object.keys(block ?? {}).length === 1
    ? block.text ?? block.json ?? parsed
    : parsed;
  const [key, other] = isRecord(value) ? Object.keys(value).filter((key) => key !== "name") : [];
  const isWrapped = !other && RESULT_KEYS.includes(key);
  return isWrapped ? unwrapResult(textOf((value as JsonRecord)[key])) : textOf(value);
}
