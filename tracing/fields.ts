/** An object of a provider's or of LangChain's, whose shape is known only from its fields. */
// deno-lint-ignore no-explicit-any
export type Fields = Record<string, any>;

/** The items of a list, each safe to read fields from. Anything else has none. */
export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map((item) => Object(item)) : [];
}

/** `fields` without those that hold nothing. */
export function filled<T extends Fields>(fields: T): Partial<T> {
  const kept: Fields = {};
  for (const key in fields) {
    const value = fields[key];
    if (value != null && !(Array.isArray(value) && value.length === 0)) kept[key] = value;
  }
  return kept as Partial<T>;
}

/** The first of `values` that is a string with something in it. */
export function firstText(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === "string" && value !== "") as string | undefined;
}

/** The value that JSON text stands for; the text itself if it is no JSON or would lose digits. */
export function parseArguments(text: unknown): unknown {
  if (typeof text !== "string" || /\d{16}/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
