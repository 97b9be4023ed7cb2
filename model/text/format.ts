import { stringifyJson } from "./json.ts";

/** The text that is shown for an unknown value. */
export const UNKNOWN = "-";

/**
 * A duration given in nanoseconds.
 *
 * @example
 * [850, 12_500, 3_400_000, 1_250_000_000].map(formatDuration); // 850 ns, 12.5 µs, 3.4 ms, 1.25 s
 */
export function formatDuration(nanoseconds: number | bigint | null): string {
  if (nanoseconds === null) return UNKNOWN;
  const value = Number(nanoseconds);
  if (!(value >= 0)) return UNKNOWN;
  // Each bound is where rounding would print 1000 of the smaller unit.
  if (value < 999.5) return `${Math.round(value)} ns`;
  if (value < 999_950) return `${(value / 1e3).toFixed(1)} µs`;
  if (value < 999_950_000) return `${(value / 1e6).toFixed(1)} ms`;
  if (value < 3600e9) return `${(value / 1e9).toFixed(2)} s`;
  const minutes = Math.round(value / 60e9);
  const hours = Math.floor(minutes / 60);
  return hours < 48
    ? `${hours} h ${minutes % 60} min`
    : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** {@link formatDuration} for a duration given in milliseconds. */
export function formatMillis(milliseconds: number | null): string {
  return formatDuration(milliseconds === null ? null : milliseconds * 1e6);
}

/** Milliseconds, with the fraction, from nanoseconds. */
export function toMillis(nanoseconds: bigint): number {
  return Number(nanoseconds) / 1e6;
}

/** An ISO 8601 time from nanoseconds since the epoch. */
export function isoTime(nanoseconds: bigint): string {
  return new Date(Number(nanoseconds / 1_000_000n)).toISOString();
}

/**
 * A time given in nanoseconds since the epoch, or as ISO 8601 text in UTC.
 *
 * @example
 * formatTime("2026-01-15T09:00:00.000Z"); // "2026-01-15 09:00:00.000 UTC"
 */
export function formatTime(time: bigint | string): string {
  return (typeof time === "string" ? time : isoTime(time)).replace("T", " ").replace("Z", " UTC");
}

/** A whole number with thousands separators, such as `4,180`. */
export function formatCount(count: number | null): string {
  return count === null ? UNKNOWN : String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * US dollars, with three significant digits below one dollar. A partial total is a lower bound.
 *
 * @example
 * formatCost(0.000432); // "$0.000432"
 * formatCost(12.5, { costPartial: true }); // "≥ $12.50"
 */
export function formatCost(dollars: number | null, bounds: CostBounds = {}): string {
  if (dollars === null) return UNKNOWN;
  const digits = dollars > 0 && dollars < 1 ? 2 - Math.floor(Math.log10(dollars)) : 2;
  const [whole, fraction] = dollars.toFixed(Math.min(digits, 12)).split(".");
  const cents = (fraction ?? "").replace(/0+$/, "").padEnd(2, "0");
  return `${costSign(bounds)}$${formatCount(Number(whole))}.${cents}`;
}

/** The ways in which a cost may differ from what was billed. */
export interface CostBounds {
  /** Some model calls have no known cost, so more may have been billed. */
  costPartial?: boolean;
  /** Some model calls do not say how much input was cached, so less may have been billed. */
  costUpperBound?: boolean;
}

/** The sign to write before a cost that is not exact. */
export function costSign({ costPartial, costUpperBound }: CostBounds): string {
  if (costUpperBound) return costPartial ? "≈ " : "≤ ";
  return costPartial ? "≥ " : "";
}

/** Such as "1 item" or "1,200 items". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function collapseWhitespace(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ").trim();
}

/**
 * One line of at most `limit` code points, ending in `…` when text was left out. Its cost
 * depends on the limit and not on the length of the text.
 *
 * @example
 * clip("Where is\n  my order?", 10); // "Where is…"
 */
export function clip(text: string, limit = 80): string {
  let line = "";
  for (let size = 4 * limit;; size *= 4) {
    line = collapseWhitespace(text.slice(0, size));
    if (size >= text.length || line.length > 2 * limit) break;
  }
  if (line.length <= limit) return line;
  if (!/[\ud800-\udbff]/.test(line)) return `${line.slice(0, limit - 1).trimEnd()}…`;
  const points = Array.from(line.slice(0, 2 * limit + 1));
  return points.length <= limit ? line : `${points.slice(0, limit - 1).join("").trimEnd()}…`;
}

/** A value as JSON on one line, with a space after each comma and colon. */
export function spacedJson(value: unknown): string {
  return respaceJson(stringifyJson(value));
}

/**
 * Valid JSON text in the style of {@link spacedJson}. Numbers and the order of keys stay as
 * they were written, and `\u` escapes become characters.
 */
export function respaceJson(json: string): string {
  let inString = false;
  return json.replace(/\\u[\da-f]{4}|\\.|[",:]|\s+/gi, (token) => {
    if (token === '"') inString = !inString;
    else if (!inString) return token === "," || token === ":" ? `${token} ` : "";
    else if (token.length === 6 && token[0] === "\\") {
      const code = parseInt(token.slice(2), 16);
      if (code > 0x7f) return String.fromCharCode(code);
    }
    return token;
  });
}

/**
 * The zeros that OTLP puts before a 64-bit trace id. Zipkin and Jaeger show the id without them.
 */
export const ID_PADDING = "0".repeat(16);

/** The start of a trace or span id, as it is shown and typed. */
export function shortId(id: string): string {
  return id.length === 32 && id.startsWith(ID_PADDING) ? id.slice(16, 24) : id.slice(0, 8);
}
