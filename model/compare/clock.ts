import { toMillis } from "../text/format.ts";
import type { Call } from "./calls.ts";

const ISO = String.raw`(?<!\d)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?` +
  String.raw`(?:Z| UTC|[+-]\d\d:?\d\d)?)?(?!\d)`;
const COMPACT = String.raw`(?<!\d)\d{8}[T_-]\d{6}(?!\d)`;
const SINCE_EPOCH = String.raw`(?<![\d.])\d{10}(?:\d{3}){0,3}(?:\.\d+)?(?!\d)`;
/** The times that programs write. */
export const TIMESTAMP = new RegExp([ISO, COMPACT, SINCE_EPOCH].join("|"), "g");

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = `(?:${MONTHS.join("|")})[a-z]{0,6}`;
const DAY_OF_MONTH = String.raw`\d\d?(?:st|nd|rd|th)?`;

/** A day, as HTTP, JavaScript, logs and people write it. */
const DAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?(?:${
  [
    String.raw`${DAY_OF_MONTH}[ /]${MONTH}[ /]\d{4}`,
    String.raw`${MONTH} ${DAY_OF_MONTH},? \d{4}`,
    String.raw`\d{1,4}[./]\d\d?[./]\d{1,4}`,
  ].join("|")
})`;
const TIME = String.raw`\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s[ap]m\b)?(?![\d:])`;
/** A day, a time of day, or both. */
export const WRITTEN_TIME = new RegExp(
  String.raw`\b(?:${DAY}(?:(?:,? (?:at )?|:)${TIME}|\b)|${TIME})`,
  "gi",
);
/**
 * A quick test to run before `WRITTEN_TIME`, which is slow because it tries a date at every word.
 */
export const MAY_HAVE_WRITTEN_TIME = /\d:\d\d|\b20\d\d\b/;

export const SLACK_MS = 60_000;
/** A clock that counts from zero would make every small number look like a time. */
const PLAUSIBLE_MS = Date.UTC(2001, 0);
const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** The offsets of time zones, from -12 to +14 hours. */
export const ZONES_MS = Array.from({ length: 53 }, (_, half) => (half - 24) * HOUR_MS / 2);
/** In a longer run, nearly any time of day would be the time in some zone. */
const SHORT_RUN_MS = 10 * 60_000;
const MS_PER_UNIT = [1e3, 1, 1e-3, 1e-6];

/** The period during which a run ran. It tells whether a time in a text was the current time. */
export class Clock {
  readonly #from: number;
  readonly #to: number;

  /**
   * Times are in milliseconds since the epoch. `zonesMs` are the offsets of the zones that the run
   * may have used.
   */
  constructor(readonly startMs: number, readonly endMs: number, readonly zonesMs = [0]) {
    this.#from = startMs - SLACK_MS;
    this.#to = endMs + SLACK_MS;
  }

  static of(calls: readonly Call[], zonesMs?: number[]): Clock {
    const start = calls.length > 0 ? toMillis(calls[0].span.start) : 0;
    const end = calls.reduce((last, { span }) => Math.max(last, toMillis(span.end)), start);
    return new Clock(start, end, zonesMs);
  }

  get lengthMs(): number {
    return this.#to - this.#from;
  }

  isNow(ms: number): boolean {
    return this.#from > PLAUSIBLE_MS && ms >= this.#from && ms <= this.#to;
  }

  /** Whether a text that {@link TIMESTAMP} or {@link WRITTEN_TIME} found tells the run's own time. */
  reads(text: string): boolean {
    if (isDayAlone(text)) return this.#readsDay(text);
    return /^\d{4}-|^[\d.T_-]+$/.test(text)
      ? this.#readsTimestamp(text)
      : this.#readsTimeOfDay(text);
  }

  #readsDay(text: string): boolean {
    const isIso = /^\d{4}-/.test(text);
    return this.zonesMs.some((zone) => {
      const [from, to] = [this.startMs + zone, this.endMs + zone];
      if (!isIso) return [from, to].some((ms) => namesDay(text, new Date(ms)));
      return from < Date.parse(text) + DAY_MS && to >= Date.parse(text);
    });
  }

  #readsTimestamp(text: string): boolean {
    if (/^[\d.]+$/.test(text)) return MS_PER_UNIT.some((ms) => this.isNow(Number(text) * ms));
    const iso = text.replace(/^(\d{4})(\d\d)(\d\d).(\d\d)(\d\d)/, "$1-$2-$3T$4:$5:").replace(
      " UTC",
      "Z",
    ).replace(",", ".");
    if (/(?:Z|[+-]\d\d:?\d\d)$/.test(iso)) return this.isNow(Date.parse(iso));
    const local = Date.parse(`${iso}Z`);
    return this.#zonesFor(local).some((zone) => this.isNow(local - zone));
  }

  #readsTimeOfDay(text: string): boolean {
    const [, day, hours, minutes, seconds = "0", half] =
      /^(|.*?\D)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?:\s([ap])m)?$/i.exec(text)!;
    const hour = half ? Number(hours) % 12 + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
    const ms = ((hour * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    return this.#zonesFor(ms).some((zone) => {
      const local = ms + Math.ceil((this.#from + zone - ms) / DAY_MS) * DAY_MS;
      return this.isNow(local - zone) && (day === "" || namesDay(day, new Date(local)));
    });
  }

  /**
   * The zones to try for a time without one. A whole minute was probably chosen by a person, so it
   * gets no further zones.
   */
  #zonesFor(ms: number): number[] {
    return ms % 60_000 === 0 || this.lengthMs > SHORT_RUN_MS ? this.zonesMs : ZONES_MS;
  }
}

/** Whether a time that was found names only a day. */
export function isDayAlone(text: string): boolean {
  return !/:|\d{6}/.test(text);
}

/** Whether a text has the day, month and year of a date, in any order. */
function namesDay(text: string, date: Date): boolean {
  const month = MONTHS.findIndex((name) => text.toLowerCase().includes(name)) + 1;
  const written = [...text.match(/\d+/g)!.map(Number), ...month > 0 ? [month] : []];
  const parts = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
  const sorted = (numbers: number[]): string => numbers.map((number) => number % 100).sort().join();
  return sorted(written) === sorted(parts);
}
