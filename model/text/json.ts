/** `JSON.rawJSON` is not yet in TypeScript's types. */
const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

export const TOO_DEEP = "(nested too deeply to show)";

/**
 * Matches a number of sixteen digits. With the first eight spelled out, V8 scans a text seven times
 * as fast.
 */
const LONG_INTEGER = /\d\d\d\d\d\d\d\d(?<=(?:^|[\s,:[-])\d{8})\d{8}/;

/**
 * Parses JSON text, or gives `undefined` when it is not JSON. An integer that a number cannot
 * hold becomes a bigint.
 *
 * @example
 * parseJson('{"id": 9007199254740993}'); // { id: 9007199254740993n }
 */
export function parseJson(text: string): unknown {
  try {
    return LONG_INTEGER.test(text) ? JSON.parse(text, keepInteger) : JSON.parse(text);
  } catch {
    return undefined;
  }
}

function keepInteger(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
  return context?.source && /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
}

/** Like {@link parseJson} for an object, array or string. Any other text comes back as it is. */
export function parseIfJson(text: string): unknown {
  return /^\s*[[{"]/.test(text) ? parseJson(text) ?? text : text;
}

/**
 * Whether a value is JSON that was cut at a length limit, which {@link parseIfJson} leaves as text.
 */
export function isCutOff(value: unknown): boolean {
  return typeof value === "string" && /^(\{"|\[\{")/.test(value);
}

/**
 * Writes JSON, with each bigint as a number with all its digits.
 *
 * @example
 * stringifyJson({ id: 9007199254740993n }); // '{"id":9007199254740993}'
 */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, writeInteger, indent) ?? "null";
  } catch (error) {
    // The parser takes any depth, but the writer recurses.
    if (error instanceof RangeError) return JSON.stringify(TOO_DEEP);
    throw error;
  }
}

function writeInteger(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? rawJSON(String(value)) : value;
}

/**
 * Finds the next quote that is not escaped, or the end of the text. A regular expression would
 * overflow its stack on a string with millions of escapes.
 */
export function nextQuote(text: string, from: number): number {
  for (let at = from; (at = text.indexOf('"', at)) >= 0; at++) {
    let run = at;
    while (run > from && text[run - 1] === "\\") run--;
    if ((at - run) % 2 === 0) return at;
  }
  return text.length;
}

/** A string as it is, and any other value as JSON. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : stringifyJson(value);
}

export type JsonRecord = Record<string, unknown>;

export function isRecord(value: unknown): value is JsonRecord {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value itself when it is an object, else an empty one, so that lookups can be chained. */
export function asRecord(value: unknown): JsonRecord {
  return isRecord(value) ? value : {};
}

export function asArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}
