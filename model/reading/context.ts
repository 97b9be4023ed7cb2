// Whose work a span is, and what the application says of it.
import type { Span } from "../span/span.ts";
import { asArray, type JsonRecord, parseIfJson, textOf } from "../text/json.ts";
import { CONVENTIONS, fieldKey, fieldText } from "./fields.ts";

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

const PREFIXES = CONVENTIONS.flatMap(({ metadataPrefixes = [] }) => metadataPrefixes);
/** One SDK's records reach us through another's, so each is left out whoever sent it. */
const SDK_NAMES = new RegExp(
  CONVENTIONS.flatMap(({ ownNames }) => ownNames?.source ?? []).join("|"),
);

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
  const tags = [key && span.attributes.get(key), stated.get(TAGS)].flatMap(listOf);
  const entries = [...stated].filter(([name, value]) =>
    value !== null && value !== undefined && name !== TAGS && !SDK_NAMES.test(name)
  );
  return {
    user,
    tags: [...new Set(tags)].filter((tag) => tag !== "" && !SDK_NAMES.test(tag)),
    metadata: Object.fromEntries(entries.map(([name, value]) => [name, asScalar(value)])),
  };
}

/** The thread that an application names among its metadata. */
export function threadIn(metadata: Metadata): string | undefined {
  return firstId(new Map(Object.entries(metadata)), THREAD_NAMES);
}

function statedMetadata(span: Span): Map<string, unknown> {
  const { attributes } = span;
  const stated = new Map<string, unknown>();
  const add = (record: JsonRecord | undefined): void => {
    for (const name in record) stated.set(name, record[name]);
  };
  for (const convention of CONVENTIONS) add(convention.metadata?.(span));
  for (const prefix of PREFIXES) {
    for (const key of attributes.keys(prefix)) {
      if (key.startsWith(prefix)) stated.set(key.slice(prefix.length), attributes.get(key));
    }
  }
  return stated;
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
