/** The text that replaces a secret. */
export const REDACTED = "[REDACTED]";

/** Where a secret is in a text. */
export interface SecretRange {
  start: number;
  end: number;
  /** What replaces it, if not `REDACTED`. A number in JSON text needs a mask in quotes. */
  mask?: string;
}

/**
 * Finds the group `secret` of each match that `accept` agrees with. The pattern needs the flags
 * `d` and `g`.
 */
export function findGroups(
  text: string,
  pattern: RegExp,
  accept: (groups: Record<string, string>) => boolean,
): SecretRange[] {
  const found: SecretRange[] = [];
  pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(text));) {
    const [start, end] = match.indices!.groups!.secret!;
    if (accept(match.groups!)) found.push({ start, end });
  }
  return found;
}

/** What a sticky pattern matches at `start`, or the empty string. */
export function matchAt(pattern: RegExp, text: string, start: number): string {
  pattern.lastIndex = start;
  return pattern.exec(text)?.[0] ?? "";
}
