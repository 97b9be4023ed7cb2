// The user, the tags and the metadata of a whole trace.
import { type AppContext, type Metadata, NO_CONTEXT } from "../reading/context.ts";
import { cut, LIMITS } from "../text/compact.ts";

/** The spans of a run mostly repeat one context, so their outlines share it. */
let latest = { whole: NO_CONTEXT, json: "", context: NO_CONTEXT };

/** As much of a span's context as a summary keeps. */
export function boundedContext(whole: AppContext): AppContext {
  if (whole === latest.whole) return latest.context;
  const { user, tags, metadata } = whole;
  const context = {
    user: user && cut(user, LIMITS.name),
    tags: [...new Set(tags.slice(0, LIMITS.tags).map((tag) => cut(tag, LIMITS.name)))],
    metadata: Object.fromEntries(
      Object.entries(metadata).slice(0, LIMITS.metadata).map(([key, value]) => [
        cut(key, LIMITS.name),
        typeof value === "string" ? cut(value, LIMITS.name) : value,
      ]),
    ),
  };
  const json = JSON.stringify(context);
  latest = { whole, json, context: json === latest.json ? latest.context : context };
  return latest.context;
}

/**
 * Joins the contexts of spans, which come outermost first. Tags add up. For the user and each
 * metadata key, the first value wins.
 */
export function joinContexts(spans: readonly { context?: AppContext }[]): AppContext {
  const first = spans.find(({ context }) => context)?.context ?? NO_CONTEXT;
  if (spans.every(({ context = first }) => context === first)) return first;
  let user: string | null = null;
  const tags = new Set<string>();
  const metadata = new Map<string, Metadata[string]>();
  for (const context of new Set(spans.map(({ context }) => context))) {
    if (!context) continue;
    user ??= context.user;
    for (const tag of context.tags) if (tags.size < LIMITS.tags) tags.add(tag);
    for (const [key, value] of Object.entries(context.metadata)) {
      if (metadata.size < LIMITS.metadata && !metadata.has(key)) metadata.set(key, value);
    }
  }
  return { user, tags: [...tags], metadata: Object.fromEntries(metadata) };
}
