// The text that `text:` searches: what a span says, without the syntax that it was recorded in.
import { nextQuote, parseJson } from "../text/json.ts";
import {
  type Attributes,
  type AttributeValue,
  EVENT_NAME,
  LOG_SEVERITY,
  type Span,
} from "../span/span.ts";
import { foldLine } from "./fold.ts";

/** How deep JSON inside JSON strings is decoded. */
export const MAX_NESTING = 4;

export interface Passage {
  /** The attribute that holds the text. */
  key: string;
  text: string;
}

/**
 * Attributes that match both of these patterns are not searched. They hold SDKs' own metadata,
 * which is the same in every run and would bury the real matches.
 */
const SDK_KEY =
  /^model_|^(gen_ai|llm|ai|tool_call|openinference|nodestep|nooa|traceloop|mastra|logfire|pydantic_ai|otel|tool|agent|input|output|operation|resource|session|code|generation|execution)\./;
const BOOKKEEPING = new RegExp(
  [
    /[._](name|id|kind|type|role|model|provider|status|mermaid|version|reasons?|truncated|plugin)$/,
    /^(gen_ai|llm)\.system$|tool\.description$|^tool\.parameters$/,
    /Id$|Reason$|[sS]chema$|definitions$|(invocation|request)_parameters$/,
    /\.(tools|functions|headers|settings|toolChoice|association)(\.|$)/,
  ].map(({ source }) => source).join("|"),
);
const LOG_KEYS = [EVENT_NAME, LOG_SEVERITY];
/** The name of a tool that is called is part of what the model said. */
const TOOL_NAME = /(tool|toolCall|tool_call\.function|tool_calls\.\d+)\.name$/;
const STRUCTURE_KEY = /^(role|type|finish_?reason)$/i;
const STRUCTURE_VALUE =
  /^(user|human|assistant|ai|system|developer|model|function|text|reasoning|constructor|stop|tool([_-](calls?|use|result|call_response))?)$/;
export const JSON_START = /^\s*(\[\s*){0,8}(\{\s*"|\[\s*")/;
/**
 * The start of a member of an object. In JSON only an opening quote can have a letter after it and
 * no backslash before it, so this needs no knowledge of the text that came earlier.
 */
export const MEMBER_START = /[{,]\s*"[a-z_]\w*"\s*:/gi;
const OUTER_PUNCTUATION = /^[\s,:[\]{}]+|(?<![\s,[\]{}])[\s,[\]{}]+$/g;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f" };

/** Decodes `\u` escapes, which also occur in text that is not JSON. */
function decodeUnicode(text: string): string {
  if (!text.includes("\\u")) return text;
  return text.replace(
    /\\{1,16}u([\da-fA-F]{4})/g,
    (_, hex) => String.fromCharCode(parseInt(hex, 16)),
  );
}

/** The form in which `text:` compares its words. */
export function foldContent(text: string): string {
  return foldLine(decodeUnicode(text));
}

/**
 * Yields every piece of text in a span's error, attributes and events. JSON is yielded as its
 * decoded values, one by one, even if the sender cut it short.
 */
export function* passagesOf(span: Span): Generator<Passage> {
  if (span.statusMessage) yield { key: "error", text: decodeUnicode(span.statusMessage) };
  for (const { attributes } of [span, ...span.events]) {
    for (const key of contentKeys(attributes)) {
      for (const recorded of stringsIn(attributes.get(key))) {
        for (const text of valuesIn(recorded)) yield { key, text };
      }
    }
  }
}

/** Yields the values in a text that is JSON, or else the text itself. */
export function valuesIn(recorded: string): Generator<string> {
  return decode(recorded, 1);
}

function contentKeys(attributes: Attributes): string[] {
  return [...attributes.keys()].filter((key) =>
    SDK_KEY.test(key) ? !BOOKKEEPING.test(key) || TOOL_NAME.test(key) : !LOG_KEYS.includes(key)
  );
}

function* stringsIn(value: AttributeValue | undefined): Generator<string> {
  if (typeof value === "string") yield value;
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return;
  for (const [key, item] of Object.entries(value)) {
    if (typeof item !== "string" || !isStructure(key, item)) yield* stringsIn(item);
  }
}

/**
 * Whether a member is part of a message's structure and not its content, such as `"role": "user"`.
 */
function isStructure(key: string, value: string): boolean {
  return value.length < 20 && STRUCTURE_KEY.test(key) && STRUCTURE_VALUE.test(value);
}

function* decode(text: string, depth: number): Generator<string> {
  const isJson = JSON_START.test(text) || (text[0] === '"' && parseJson(text) !== undefined);
  if (!isJson || depth > MAX_NESTING) return yield decodeUnicode(text);

  const colon = /\s*:/y;
  let key = "";
  for (let at = 0; at < text.length;) {
    const open = nextQuote(text, at);
    // The text between two strings may hold numbers, or whatever follows the JSON.
    const between = text.slice(at, open).replace(OUTER_PUNCTUATION, "");
    if (between && between !== "null") yield decodeUnicode(between);
    const close = endOfString(text, open);
    const value = unescape(text.slice(open + 1, close));
    colon.lastIndex = at = close + 1;
    if (colon.test(text)) key = value;
    else if (value && !isStructure(key, value)) yield* decode(value, depth + 1);
  }
}

const MEMBER_HERE = new RegExp(MEMBER_START, "iy");

/**
 * Where a string ends. After a stray quote, that is before the next member. A search may begin
 * reading at any member, and has to decode the rest in the same way.
 */
function endOfString(text: string, open: number): number {
  const close = nextQuote(text, open + 1);
  const last = MEMBER_HERE.lastIndex = open + text.slice(open + 1, close).trimEnd().length;
  return MEMBER_HERE.test(text) ? last : close;
}

function unescape(body: string): string {
  if (!body.includes("\\")) return body;
  return body.replace(
    /\\(?:u([\da-fA-F]{4})|(["\\/bfnrt]))/g,
    (_, hex, letter) => hex ? String.fromCharCode(parseInt(hex, 16)) : ESCAPES[letter] ?? letter,
  );
}
