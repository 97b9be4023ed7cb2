import { parseJson } from "./json.ts";

/** A shorter list is as quick to parse whole. */
const LONG_LIST = 4096;
/** In JSON, a brace with a quoted word after it always opens an object, and is never in a string. */
const FIRST_ITEM = /^\s*\[\s*(\{\s*"\w+")/;

/**
 * The first and the last items of a long JSON list of objects, without parsing those between: as a
 * rule, two and one. Returns `undefined` if the list has to be parsed whole.
 *
 * @example
 * const [head, tail] = parseEnds(history) ?? [];
 */
export function parseEnds(text: string): [head: unknown[], tail: unknown[]] | undefined {
  const start = text.length >= LONG_LIST && FIRST_ITEM.exec(text);
  if (!start) return undefined;
  // Most items begin as the first does. If a nested object does too, its brackets do not match.
  const second = text.indexOf(start[1], start[0].length);
  const third = text.indexOf(start[1], second + 1);
  if (second < 0 || third < 0) return undefined;
  const tail = parseJson(`[${text.slice(text.lastIndexOf(start[1]))}`);
  const head = tail && parseJson(`${text.slice(0, text.lastIndexOf(",", third))}]`);
  return head ? [head as unknown[], tail as unknown[]] : undefined;
}
