import { clip } from "./format.ts";

/** The most that a trace's summary keeps: lengths in UTF-16 units, and numbers of names. */
export const LIMITS = {
  input: 4_000,
  answer: 300,
  error: 300,
  id: 4_000,
  name: 200,
  models: 64,
  tools: 512,
  scorers: 64,
  tags: 32,
  metadata: 32,
  sessions: 16,
  diagrams: 4,
  sources: 256,
  /** The number of model calls whose system prompt is read. */
  prompts: 64,
  resourceKeys: 256,
} as const;

/**
 * Cuts a text to at most `limit` UTF-16 units. A cut text is a copy, so the original can be freed.
 */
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

export function compare<T extends string | bigint | number>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
