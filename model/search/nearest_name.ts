/** A shorter word would be close to almost any name. */
const MIN_LENGTH = 3;

/** The word, and each way to leave one letter out of it. */
function shortenings(word: string): Set<string> {
  return new Set([word, ...Array.from(word, (_, at) => word.slice(0, at) + word.slice(at + 1))]);
}

/**
 * Returns the name that differs from a word by one typing error, or else one that starts with it.
 *
 * @example
 * nearestName("stauts", ["status", "service"]); // "status"
 */
export function nearestName(word: string, names: readonly string[]): string | undefined {
  if (word.length < MIN_LENGTH) return undefined;
  const typed = shortenings(word);
  // If a letter is extra, missing, wrong or out of place, the two words become equal once each has
  // lost at most one letter.
  return names.find((name) => !typed.isDisjointFrom(shortenings(name))) ??
    names.find((name) => name.startsWith(word));
}
