// The text that `text:` searches: what a span says, without the syntax that it was recorded in.
import { parseJson } from "../text/json.ts";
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

/** SDKs' own records, which are the same in every run and would drown what was said. */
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
const SHAPE_KEY = /^(role|type|finish_?reason)$/i;
const SHAPE_WORD =
  /^(user|human|assistant|ai|system|developer|model|function|text|reasoning|constructor|stop|tool([_-](calls?|use|result|call_response))?)$/;
const JSON_START = /^\s*(\[\s*){0,8}(\{\s*"|\[\s*")/;
const OUTER_PUNCTUATION = /^[\s,:[\]{}]+|(?<![\s,[\]{}])[\s,[\]{}]+$/g;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f" };

/** Puts characters in place of `\u` escapes, which also turn up in text that is not JSON. */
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
 * Every piece of text in a span: its error, attributes and events. JSON gives its values one by
 * one, decoded, also when the sender cut it short.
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

/** The pieces of text in a recorded value: those of its JSON, or else itself. */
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
    if (typeof item !== "string" || !isShape(key, item)) yield* stringsIn(item);
  }
}

/** Such as `"role": "user"`, which gives a message its shape and is not something said. */
function isShape(key: string, value: string): boolean {
  return value.length < 20 && SHAPE_KEY.test(key) && SHAPE_WORD.test(value);
}

function* decode(text: string, depth: number): Generator<string> {
  const isJson = JSON_START.test(text) || (text[0] === '"' && parseJson(text) !== undefined);
  if (!isJson || depth > MAX_NESTING) return yield decodeUnicode(text);

  const colon = /\s*:/y;
  let key = "";
  for (let at = 0; at < text.length;) {
    const open = nextQuote(text, at);
    // Between strings stand numbers, and whatever follows the JSON.
    const between = text.slice(at, open).replace(OUTER_PUNCTUATION, "");
    if (between && between !== "null") yield decodeUnicode(between);
    const close = nextQuote(text, open + 1);
    const value = unescape(text.slice(open + 1, close));
    colon.lastIndex = at = close + 1;
    if (colon.test(text)) key = value;
    else if (value && !isShape(key, value)) yield* decode(value, depth + 1);
  }
}

/** The next quote that is not escaped, or the end of the text. */
function nextQuote(text: string, from: number): number {
  for (let at = from; (at = text.indexOf('"', at)) >= 0; at++) {
    let run = at;
    while (run > from && text[run - 1] === "\\") run--;
    if ((at - run) % 2 === 0) return at;
  }
  return text.length;
}

function unescape(body: string): string {
  if (!body.includes("\\")) return body;
  return body.replace(
    /\\(?:u([\da-fA-F]{4})|(["\\/bfnrt]))/g,
    (_, hex, letter) => hex ? String.fromCharCode(parseInt(hex, 16)) : ESCAPES[letter] ?? letter,
  );
}
