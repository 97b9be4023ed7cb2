import { type Attributes, type Context, createContextKey } from "@opentelemetry/api";
import { type Capture, cleanText } from "../values/capture.ts";
import { type Encoded, encodeJson, encodeText } from "../values/encode.ts";

/** The user, tags and metadata that the application gives its spans. */
export interface Labels {
  user?: string;
  tags?: string[];
  metadata?: Record<string, unknown>;
}

const LABELS = createContextKey("nodeartifact labels");
/** The labels outside any `withContext`. */
export const NO_LABELS: Labels = {};

/** These attribute names are OpenInference's. */
const USER = "user.id";
const TAGS = "tag.tags";
const METADATA = "metadata";

/** Labels as span attributes. */
export interface EncodedLabels {
  attributes: Attributes;
  /** The attributes that were shortened. */
  truncated: string[];
}

/** A cache, since every span of a run has the same labels. */
const encodedLabels = new WeakMap<Labels, EncodedLabels & { capture: Capture }>();

/** The labels of a span that starts in `active`. Unchanged labels are always the same object. */
export function labelsIn(active: Context): Labels {
  return active.getValue(LABELS) as Labels | undefined ?? NO_LABELS;
}

/** Merges `added` into the labels of `active`. Tags add up, and metadata is merged key by key. */
export function withLabels(active: Context, added: Labels): Context {
  if (added.user === undefined && !added.tags?.length && !added.metadata) return active;
  const outer = labelsIn(active);
  const { user = outer.user } = added;
  const tags = added.tags?.filter((tag) => !outer.tags?.includes(tag)) ?? [];
  const entries = Object.entries(added.metadata ?? {})
    .filter(([key, value]) => value !== undefined && outer.metadata?.[key] !== value);
  if (user === outer.user && tags.length + entries.length === 0) return active;
  return active.setValue(LABELS, {
    user,
    tags: tags.length > 0 ? [...new Set([...outer.tags ?? [], ...tags])] : outer.tags,
    metadata: entries.length > 0
      ? { ...outer.metadata, ...Object.fromEntries(entries) }
      : outer.metadata,
  });
}

/** Masks and encodes labels. They are not content, so `captureContent: false` keeps them. */
export function encodeLabels(labels: Labels, capture: Capture): EncodedLabels {
  const known = encodedLabels.get(labels);
  if (known?.capture === capture) return known;
  const { user, tags, metadata } = labels;
  const attributes: Attributes = {};
  const truncated: string[] = [];
  const set = (key: string, { text, partial }: Encoded): void => {
    attributes[key] = text;
    if (partial) truncated.push(key);
  };
  if (user) set(USER, encodeText(user, USER, capture));
  if (tags) attributes[TAGS] = tags.map((tag) => cleanText(tag, TAGS, capture));
  if (metadata) set(METADATA, encodeJson(metadata, METADATA, capture));
  encodedLabels.set(labels, { attributes, truncated, capture });
  return { attributes, truncated };
}
