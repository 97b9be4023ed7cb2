import { type Context, context, createContextKey } from "@opentelemetry/api";
import { type Fields, firstText } from "../fields.ts";
import { labelsIn, withLabels } from "./labels.ts";

/** The parts of a run's or a task's config that are read. */
export interface RunConfig {
  signal?: AbortSignal;
  callbacks?: unknown;
  metadata?: Record<string, unknown>;
  configurable?: Record<string, unknown>;
}

/** These match the tags and metadata keys that LangChain and LangGraph add for their own use. */
const ENGINE_TAG =
  /^(?:graph:step|seq:step|map:key|retry:attempt|branch|condition|langsmith):|^nostream$/;
const ENGINE_KEY = /^(?:langgraph_|checkpoint_|ls_|lc_|__)|^(?:thread_id|timeoutMs)$/;
const RUN_NAME = createContextKey("nodeartifact run name");

/**
 * Reads the LangChain configs of a call, in which later ones win. Returns a parent context with
 * their user, tags and metadata, and the call's `runName`.
 */
export function readRunConfig(...configs: unknown[]): { parent: Context; runName?: string } {
  let parent = context.active();
  let runName: string | undefined;
  const outerUser = labelsIn(parent).user;
  for (const config of configs) {
    if (!config) continue;
    const { tags, metadata, configurable, runName: name } = config as Fields;
    const user = outerUser ?? configurable?.user_id ?? configurable?.userId ?? metadata?.user_id;
    let own: Fields | undefined;
    for (const key in metadata) if (!ENGINE_KEY.test(key)) (own ??= {})[key] = metadata[key];
    parent = withLabels(parent, {
      user: firstText(typeof user === "number" ? String(user) : user),
      tags: Array.isArray(tags) ? tags.map(String).filter((tag) => !ENGINE_TAG.test(tag)) : [],
      metadata: own,
    });
    if (!hasInheritedName(config, parent)) runName = firstText(name) ?? runName;
  }
  return { parent: runName ? parent.setValue(RUN_NAME, runName) : parent, runName };
}

/** Without a callback manager, LangChain hands a node's or a chain's run name down to its steps. */
export function hasInheritedName({ runName, metadata }: Fields, active: Context): boolean {
  return runName === metadata?.langgraph_node || runName === active.getValue(RUN_NAME);
}
