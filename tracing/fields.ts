/** An object from a provider's SDK or from LangChain, whose types this library does not import. */
// deno-lint-ignore no-explicit-any
export type Fields = Record<string, any>;

/**
 * Returns the items of an array as objects whose fields can be read, or `[]` for any other value.
 */
export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map((item) => Object(item)) : [];
}

/** Returns `fields` without those that are null, undefined or an empty array. */
export function withoutEmpty<T extends Fields>(fields: T): Partial<T> {
  const kept: Fields = {};
  for (const key in fields) {
    const value = fields[key];
    if (value != null && !(Array.isArray(value) && value.length === 0)) kept[key] = value;
  }
  return kept as Partial<T>;
}

/** The first of `values` that is a non-empty string. */
export function firstText(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === "string" && value !== "") as string | undefined;
}

/**
 * Parses JSON text. Returns the text itself if it is not JSON, or has a number that would lose
 * digits.
 */
export function parseArguments(text: unknown): unknown {
  if (typeof text !== "string" || /\d{16}/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
