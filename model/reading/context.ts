// Whose work a span is, and what the application says of it.
import { rulesOf, statedMetadata } from "../conventions/registry.ts";
import type { Span } from "../span/span.ts";
import { asArray, parseIfJson, textOf } from "../text/json.ts";
import { fieldKey, fieldText } from "./fields.ts";

/** A value that is none of these is given as JSON text. */
export type Metadata = Record<string, string | number | boolean>;

export interface AppContext {
  user: string | null;
  tags: string[];
  metadata: Metadata;
}

export const NO_CONTEXT: AppContext = { user: null, tags: [], metadata: {} };

const idNames = (...names: string[]): string[] =>
  names.flatMap((name) => [`${name}Id`, `${name}_id`]);

/** What applications call these among their metadata. */
const THREAD_NAMES = idNames("thread", "conversation", "session", "chat");
const USER_NAMES = [...idNames("user"), "user"];
const TAGS = "tags";

/**
 * The user, the tags and the metadata of a span, without what SDKs add for their own use.
 *
 * @example
 * const { user, tags, metadata } = spanContext(span);
 */
export function spanContext(span: Span): AppContext {
  const key = fieldKey(span, "tags");
  const stated = statedMetadata(span);
  const user = fieldText(span, "user") ?? firstId(stated, USER_NAMES) ?? null;
  if (user === null && key === undefined && stated.size === 0) return NO_CONTEXT;
  const patterns = rulesOf(span).conventions.flatMap(({ ownNames }) => ownNames ?? []);
  const isSdks = (name: string): boolean => patterns.some((pattern) => pattern.test(name));
  const tags = [key && span.attributes.get(key), stated.get(TAGS)].flatMap(listOf);
  const entries = [...stated].filter(([name, value]) =>
    value !== null && value !== undefined && name !== TAGS && !isSdks(name)
  );
  return {
    user,
    tags: [...new Set(tags)].filter((tag) => tag !== "" && !isSdks(tag)),
    metadata: Object.fromEntries(entries.map(([name, value]) => [name, asScalar(value)])),
  };
}

/** The thread that an application names among its metadata. */
export function threadIn(metadata: Metadata): string | undefined {
  return firstId(new Map(Object.entries(metadata)), THREAD_NAMES);
}

function firstId(values: ReadonlyMap<string, unknown>, names: string[]): string | undefined {
  for (const name of values.size > 0 ? names : []) {
    const id = values.get(name);
    if (id && typeof id !== "object" || id === 0) return String(id);
  }
}

/** Tags come as a list, as its JSON, or as one text with commas. */
function listOf(value: unknown): string[] {
  const list = typeof value === "string" ? parseIfJson(value) : value;
  return (typeof list === "string" ? list.split(",") : asArray(list)).map((tag) =>
    textOf(tag).trim()
  );
}

function asScalar(value: unknown): Metadata[string] {
  return typeof value === "boolean" || Number.isFinite(value) ? value as number : textOf(value);
}
