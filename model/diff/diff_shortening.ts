import { asRecord, type JsonRecord, stringifyJson } from "../text/json.ts";
import { readMessage } from "../messages/messages.ts";

/** What our library leaves where it cut a text, a value or the keys of an object. */
const CUT = "…";
/** Lists share the room about evenly, so one this much smaller than another was left alone. */
const UNTOUCHED_RATIO = 4;

/** Tells what shortening may have taken from a value, as against what the program removed. */
export class Shortening {
  readonly #largestList: number;

  constructor(shortened: unknown) {
    // A list always keeps its last item, however large, so that one tells nothing.
    this.#largestList = Object.values(asRecord(shortened)).reduce<number>(
      (most, field) =>
        Array.isArray(field) ? Math.max(most, stringifyJson(field.slice(0, -1)).length) : most,
      0,
    );
  }

  /** Whether it explains that `short` lacks the first `count` items of `whole`. */
  trimmed(whole: unknown[], count: number, short: unknown[]): boolean {
    if (count === 0 || short.length === 0) return false;
    if (readMessage(whole[0])) return true;
    const size = stringifyJson(whole.slice(0, count)).length + stringifyJson(short).length;
    return size * UNTOUCHED_RATIO >= this.#largestList;
  }

  /** Whether `short` is the start of `whole`. */
  cutValue(whole: unknown, short: unknown): boolean {
    if (typeof short !== "string" || !short.endsWith(CUT)) return false;
    return short === CUT || (typeof whole === "string" && whole.startsWith(short.slice(0, -1)));
  }

  /** The key that stands for the missing ones, if the object lost any. */
  cutKeys(short: JsonRecord): string | undefined {
    return short[CUT] === CUT ? CUT : undefined;
  }
}
