// Reads the user, the tags and the metadata that an application has put on a span.
import { rulesOf, statedMetadata } from "../conventions/registry.ts";
import type { Span } from "../span/span.ts";
import { asArray, parseIfJson, textOf } from "../text/json.ts";
import { fieldText } from "./fields.ts";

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

/** The spans of a run mostly repeat one context, which is then built once and shared. */
let latest = { inputs: [] as unknown[], context: NO_CONTEXT };

/**
 * The user, the tags and the metadata of a span, without what SDKs add for their own use.
 *
 * @example
 * const { user, tags, metadata } = spanContext(span);
 */
export function spanContext(span: Span): AppContext {
  const user = fieldText(span, "user");
  const listed = fieldText(span, "tags");
  const stated = statedMetadata(span);
  if (user === undefined && listed === undefined && stated.size === 0) return NO_CONTEXT;
  const { ownNames } = rulesOf(span);
  const entries: [string, Metadata[string]][] = [];
  for (const [name, value] of stated) {
    if (value !== null && value !== undefined && !ownNames.test(name)) {
      entries.push([name, asScalar(value)]);
    }
  }
  const inputs: unknown[] = [ownNames, user, listed];
  for (const [name, value] of entries) inputs.push(name, value);
  if (
    inputs.length === latest.inputs.length &&
    inputs.every((value, at) => value === latest.inputs[at])
  ) {
    return latest.context;
  }

  const { [TAGS]: more, ...metadata } = Object.fromEntries(entries);
  const tags = [...new Set([listed, more].flatMap(listOf))]
    .filter((tag) => tag !== "" && !ownNames.test(tag));
  const context = { user: user ?? firstId(metadata, USER_NAMES) ?? null, tags, metadata };
  latest = { inputs, context };
  return context;
}

/** The thread that an application names among its metadata. */
export function threadIn(metadata: Metadata): string | undefined {
  return firstId(metadata, THREAD_NAMES);
}

function firstId(metadata: Metadata, names: string[]): string | undefined {
  for (const name of names) {
    const id = metadata[name];
    // An object, such as a user's whole record, is no id.
    if (typeof id === "number" || (typeof id === "string" && /^[^[{]/.test(id))) return String(id);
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
