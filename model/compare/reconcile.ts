import { cut } from "../text/compact.ts";
import { isRecord, type JsonRecord } from "../text/json.ts";
import type { Noise, Place, Token } from "./noise.ts";
import { ARGUMENT_KEYS } from "./plain_form.ts";

/** An id or a time that differs between two runs, and was not counted as a difference. */
export interface Ignored {
  /** The nearest key above it. Empty when there is none. */
  field: string;
  a: string;
  b: string;
}

/** What a caller knows to be no difference, beyond the noise of each run. */
export interface Allowances {
  /** Whether two ids or times that differ stand for each other. */
  standsFor(a: Token, b: Token): boolean;
  /** B's value, masked in the places where A's sender masked A's. */
  maskedLike(a: unknown, b: unknown): unknown;
}

type Scalar = string | number | bigint;

const MAX_SHOWN = 100;
/** The start of a text is enough to tell which calls are alike. */
const MAX_MATCHED_LENGTH = 2_000;

/**
 * Removes the differences between two plain forms that are only noise. `value` is B's form with A's
 * ids and times in place of its own. If they differ in nothing else, it is the same object as `a`.
 */
export function reconcile(
  a: unknown,
  b: unknown,
  [noiseA, noiseB]: readonly Noise[],
  place: Place,
  allowances?: Allowances,
): { value: unknown; ignored: Ignored[] } {
  const ignored: Ignored[] = [];

  function walk(a: unknown, b: unknown, key: string, place: Place): unknown {
    if (a !== b && allowances) b = allowances.maskedLike(a, b);
    if (a === b) return a;
    if (isRecord(a) && isRecord(b)) {
      const entries = Object.entries(b).map((
        [key, value],
      ): [string, unknown] => [
        key,
        Object.hasOwn(a, key) ? walk(a[key], value, key, placeIn(b, key, place)) : value,
      ]);
      const isSame = entries.length === Object.keys(a).length &&
        entries.every(([key, value]) => value === a[key]);
      return isSame ? a : Object.fromEntries(entries);
    }
    if (Array.isArray(a) && Array.isArray(b)) return walkLists(a, b, key, place);
    return isScalar(a) && isScalar(b) && isNoise(a, b, key, place) ? a : b;
  }

  function walkLists(a: unknown[], b: unknown[], key: string, place: Place): unknown[] {
    if (a.length === b.length) {
      const items = b.map((item, at) => walk(a[at], item, key, place));
      return items.every((item, at) => item === a[at]) ? a : items;
    }
    // In lists of different lengths, only the items of the common start and the common end are
    // paired.
    const isAlike = (at: number): boolean => {
      const known = ignored.length;
      const isSame = walk(a.at(at), b.at(at), key, place) === a.at(at);
      if (!isSame) ignored.length = known;
      return isSame;
    };
    const shorter = Math.min(a.length, b.length);
    let [head, tail] = [0, 0];
    while (head < shorter && isAlike(head)) head++;
    while (head + tail < shorter && isAlike(-1 - tail)) tail++;
    return [...a.slice(0, head), ...b.slice(head, b.length - tail), ...a.slice(a.length - tail)];
  }

  function isNoise(a: Scalar, b: Scalar, key: string, place: Place): boolean {
    if ((typeof a === "string") !== (typeof b === "string")) return false;
    if (typeof a === "string" && a.length > MAX_MATCHED_LENGTH && !a.startsWith("data:")) {
      [a, b] = withoutCommonEnds(a, b as string);
      // Most long texts that differ do so at a place where there is no id or time.
      const near = a.slice(0, 2 * MAX_SHOWN);
      if (noiseA.read(near, key, place).tokens.length === 0) return false;
    }
    const [left, right] = [noiseA.read(a, key, place), noiseB.read(b, key, place)];
    if (left.rest !== right.rest || left.tokens.length !== right.tokens.length) return false;
    const unlike = left.tokens.map((token, at) => [token, right.tokens[at]]).filter(([x, y]) =>
      x.text !== y.text
    );
    const isAllowed = ([x, y]: Token[]): boolean =>
      (x.noise !== null && x.noise === y.noise) || allowances?.standsFor(x, y) === true;
    if (unlike.length === 0 || !unlike.every(isAllowed)) return false;
    // Matches would keep their whole text in memory, so they are copied.
    for (const [x, y] of unlike) {
      ignored.push(
        structuredClone({
          field: cut(key, MAX_SHOWN),
          a: cut(x.text, MAX_SHOWN),
          b: cut(y.text, MAX_SHOWN),
        }),
      );
    }
    return true;
  }

  return { value: walk(a, b, "", place), ignored };
}

/** Two texts from shortly before their first difference to shortly after their last. */
function withoutCommonEnds(a: string, b: string): [string, string] {
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a.charCodeAt(head) === b.charCodeAt(head)) head++;
  const fromEnd = (text: string): number => text.charCodeAt(text.length - 1 - tail);
  while (head + tail < shorter && fromEnd(a) === fromEnd(b)) tail++;
  [head, tail] = [head, tail].map((length) => Math.max(0, length - MAX_SHOWN));
  return [a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
}

/** A plain form without its noise. It is used to find a call's counterpart in another run. */
export function withoutNoise(value: unknown, noise: Noise, place: Place, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutNoise(item, noise, place, key));
  if (isRecord(value)) {
    return Object.entries(value).map((
      [key, item],
    ) => [key, withoutNoise(item, noise, placeIn(value, key, place), key)]);
  }
  if (!isScalar(value)) return value;
  const start = typeof value === "string" ? value.slice(0, MAX_MATCHED_LENGTH) : value;
  const { rest, tokens } = noise.read(start, key, place);
  return [rest, ...tokens.map(({ text, noise }) => noise ?? text)];
}

function placeIn(record: JsonRecord, key: string, outer: Place): Place {
  if (outer === "arguments" || ("name" in record && ARGUMENT_KEYS.includes(key))) {
    return "arguments";
  }
  return record.role === "tool" || record.role === "user" ? "data" : outer;
}

function isScalar(value: unknown): value is Scalar {
  return typeof value === "string" || typeof value === "number" || typeof value === "bigint";
}
