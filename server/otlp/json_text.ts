// Parses untrusted JSON, in time and memory that are bounded by its length.
import { nextQuote } from "../../model/text/json.ts";
import { OtlpError } from "./errors.ts";
import { COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "./json_bytes.ts";

/**
 * A parsed value takes up to 30 times its bytes, so their number is limited. A valid request of 32
 * MiB stays below this limit even with the shortest attributes.
 */
export const MAX_JSON_VALUES = 4_000_000;

const BEFORE_VALUE = new Set(Array.from(":[, \t\r\n", (character) => character.charCodeAt(0)));
/** Matches a whole value that `JSON.parse` would refuse or round. */
const LOSSY = /(?:NaN|-?Infinity|-?\d{16,400})(?=\s*[,\]}])/y;

/**
 * Parses JSON that may have Python's bare `NaN` and `Infinity`. Long integers may be rounded.
 *
 * @throws {OtlpError}
 */
export function parseJsonText(text: string): unknown {
  checkValueCount(text);
  try {
    return JSON.parse(text);
  } catch {
    return parseExactly(text);
  }
}

/**
 * Parses JSON in which long integers, and Python's bare `NaN` and `Infinity`, become strings.
 * OTLP allows a string wherever it allows those.
 *
 * @throws {OtlpError}
 */
export function parseExactly(text: string): unknown {
  checkValueCount(text);
  const pieces: string[] = [];
  let copied = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = nextQuote(text, at + 1);
    else if (code > COMMA && BEFORE_VALUE.has(text.charCodeAt(at - 1))) {
      LOSSY.lastIndex = at;
      if (!LOSSY.test(text)) continue;
      pieces.push(text.slice(copied, at), text.slice(at, LOSSY.lastIndex));
      copied = LOSSY.lastIndex;
    }
  }
  pieces.push(text.slice(copied));
  try {
    return JSON.parse(pieces.join('"'));
  } catch (cause) {
    throw new OtlpError(`not JSON: ${(cause as Error).message}`, { cause });
  }
}

function checkValueCount(text: string): void {
  if (text.length <= MAX_JSON_VALUES) return;
  for (let at = 0, values = 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = nextQuote(text, at + 1);
    else if (code === COMMA || code === OPEN_ARRAY || code === OPEN_OBJECT) values++;
    if (values > MAX_JSON_VALUES) {
      const limit = MAX_JSON_VALUES.toLocaleString("en-US");
      throw new OtlpError(`the JSON has more than the limit of ${limit} values`);
    }
  }
}
