import { type Context, createContextKey } from "@opentelemetry/api";

/** Whose work a span is, and what the application says of it. */
export interface Labels {
  user?: string;
  tags?: string[];
  metadata?: Record<string, unknown>;
}

const LABELS = createContextKey("nodeartifact labels");
const NONE: Labels = {};

/** The labels of a span that starts in `active`. The same object for as long as they stay the same. */
export function labelsIn(active: Context): Labels {
  return active.getValue(LABELS) as Labels | undefined ?? NONE;
}

/** Lays `added` over the labels of `active`. Tags add up, and metadata is merged key by key. */
export function withLabels(active: Context, added: Labels): Context {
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
