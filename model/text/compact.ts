import { clip } from "./format.ts";

/** The most that a trace's summary keeps: lengths in UTF-16 units, and numbers of names. */
export const LIMITS = {
  input: 4_000,
  error: 300,
  id: 256,
  name: 200,
  listedName: 80,
  models: 16,
  tools: 64,
  scorers: 16,
  sessions: 4,
} as const;

/** At most `limit` units of a text, as a string of its own that keeps no larger one alive. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return detach(`${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`);
}

/** {@link cut} for prose, which is also put on one line. */
export function cutLine(text: string, limit: number): string {
  return detach(cut(clip(text, limit), limit));
}

/** V8 makes a slice a view of the whole string. Joining first forces a copy. */
function detach(text: string): string {
  return ` ${text}`.slice(1);
}

/** The first `limit` names in sorted order, which no order of arrival can change. */
export function unite(
  a: readonly string[] | undefined,
  b: readonly string[] | undefined,
  limit: number,
): string[] | undefined {
  if (!a && !b) return undefined;
  return [...new Set([...a ?? [], ...b ?? []])].sort().slice(0, limit);
}

/** A copy without the fields that are `undefined`, which would be stored with their names. */
export function defined<T extends object>(fields: T): T {
  const copy = {} as T;
  for (const key in fields) if (fields[key] !== undefined) copy[key] = fields[key];
  return copy;
}

export function compare<T extends string | bigint | number>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
