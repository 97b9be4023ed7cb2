/** A shorter value would match ordinary text. */
const MIN_LENGTH = 8;

const values = new Set<string>();

/** Has `value` masked from now on, wherever it appears. */
export function addSecretValue(value: string): void {
  if (typeof value === "string" && value.length >= MIN_LENGTH) values.add(value);
}

/** Replaces each known secret in `text`. */
export function maskKnownSecrets(text: string, mask: string): string {
  for (const value of values) text = text.replaceAll(value, mask);
  return text;
}
