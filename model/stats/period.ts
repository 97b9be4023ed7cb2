// The stretch of time that figures cover, and its bars. Times are milliseconds since the epoch.
import { readDuration } from "../search/comparisons.ts";
import { foldCase } from "../search/fold.ts";
import { parseQuery, type Query, QueryError, readTerms } from "../search/query.ts";
import { joinSearch } from "../search/terms.ts";
import { clip } from "../text/format.ts";

const MINUTE = 60_000, HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
// deno-fmt-ignore
const STEPS = [
  1000, 10_000, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 2 * DAY,
];
const WEEK = 7 * DAY, FIRST_MONDAY = 4 * DAY;
const MAX_BARS = 64;
/** The range of times that can be written in a search. */
const EARLIEST = 0, LATEST = Date.UTC(9999, 0);

/** A period includes its start and excludes its end. An open side is infinite. */
export interface Period {
  fromMs: number;
  toMs: number;
}

/** A search, divided into its period and its other terms. */
export interface Scope {
  /** The terms other than `after:` and `before:`. */
  q: string;
  query: Query;
  period: Period;
}

/**
 * Takes the period out of a search. It lies between `after:` and `before:`, and a `length` such as
 * `7d` limits it to that long before its end.
 *
 * @throws {QueryError}
 */
export function readScope(q: string, length: string | null | undefined, now: number): Scope {
  const { sinceMs, untilMs } = parseQuery(q, now);
  const lengthMs = !length || length === "all" ? Infinity : readDuration(foldCase(length));
  if (!lengthMs) {
    throw new QueryError(
      `A period is "all" or a length such as 24h or 7d, not "${clip(length!)}".`,
    );
  }
  const rest = readTerms(q).filter(({ filter, excluded }) => excluded || !filter?.bounds)
    .map(({ source }) => source).join(" ");
  const fromMs = Math.ceil(Math.max(sinceMs, Math.min(untilMs, now) - lengthMs));
  return {
    q: rest,
    query: parseQuery(rest, now),
    period: {
      fromMs: fromMs <= EARLIEST ? -Infinity : Math.min(fromMs, LATEST),
      toMs: untilMs > LATEST ? Infinity : Math.max(Math.ceil(untilMs), EARLIEST),
    },
  };
}

/** The period of the same length that ends where this one begins. */
export function periodBefore({ fromMs, toMs }: Period, now: number): Period | null {
  const length = Math.min(toMs, now) - fromMs;
  return length > 0 && length < Infinity
    ? { fromMs: Math.max(fromMs - length, EARLIEST), toMs: fromMs }
    : null;
}

export function isoOrNull(ms: number): string | null {
  return Number.isFinite(ms) ? new Date(ms).toISOString() : null;
}

/** A search narrowed to a period. Its times are absolute, so that it finds the same runs later. */
export function searchIn(q: string, { fromMs, toMs }: Period): string {
  const term = (name: string, ms: number): string | null => {
    const time = isoOrNull(ms)?.replace(/(:00)?\.000Z$|Z$/, "").replace(/T00:00$/, "");
    return time ? `${name}:${time}` : null;
  };
  return joinSearch(q, term("after", fromMs), term("before", toMs));
}

/** A chart's bars, which begin at round times in UTC. The outer edges are those of the period. */
export class Bars {
  readonly stepMs: number;
  readonly count: number;
  readonly #originMs: number;

  /** `shown` is the finite part of the period that the bars are spread over. */
  constructor(private readonly period: Period, shown: Period) {
    const length = Math.max(shown.toMs - shown.fromMs, 1);
    const step = this.stepMs = STEPS.find((step) => length / step < MAX_BARS) ??
      Math.ceil(length / MAX_BARS / WEEK) * WEEK;
    const offset = step >= WEEK ? FIRST_MONDAY : 0;
    this.#originMs = Math.floor((shown.fromMs - offset) / step) * step + offset;
    this.count = Math.max(Math.ceil((shown.toMs - this.#originMs) / step), 1);
  }

  indexOf(ms: number): number {
    return Math.min(Math.max(Math.floor((ms - this.#originMs) / this.stepMs), 0), this.count - 1);
  }

  startOf(index: number): number {
    return this.#originMs + index * this.stepMs;
  }

  periodOf(index: number): Period {
    return {
      fromMs: index === 0 ? this.period.fromMs : this.startOf(index),
      toMs: index === this.count - 1 ? this.period.toMs : this.startOf(index + 1),
    };
  }
}
