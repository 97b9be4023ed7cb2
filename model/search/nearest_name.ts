/** Shorter words are nearly anything. */
const LEAST_LENGTH = 3;

/** The word, and each way to leave one letter out of it. */
function shortenings(word: string): Set<string> {
  return new Set([word, ...Array.from(word, (_, at) => word.slice(0, at) + word.slice(at + 1))]);
}

/**
 * The name that a word differs from by one slip of the fingers, else the one that it begins.
 *
 * @example
 * nearestName("stauts", ["status", "service"]); // "status"
 */
export function nearestName(word: string, names: readonly string[]): string | undefined {
  if (word.length < LEAST_LENGTH) return undefined;
  const typed = shortenings(word);
  // A letter too many, too few, wrong or out of place is gone once each has lost at most one.
  return names.find((name) => !typed.isDisjointFrom(shortenings(name))) ??
    names.find((name) => name.startsWith(word));
}
