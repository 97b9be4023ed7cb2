import type { SpanType } from "../conventions/convention.ts";
import { FROM_WIRE } from "../conventions/rerun.ts";
import type { Span } from "../span/span.ts";
import type { ValueReader } from "../span/value_reader.ts";
import { type Call, callTree } from "./calls.ts";
import { contentOf } from "./content.ts";

/**
 * The calls of two runs, without the types of call that only one of their senders records.
 * Otherwise the first graph step or tool call would count as the divergence, and hide the real one.
 * A tool's arguments and result are still compared, in the model's answers and prompts.
 */
export async function comparableTrees(
  runs: readonly [readonly Span[], readonly Span[]],
  reader: ValueReader,
): Promise<Call[][]> {
  const trees = [await callTree(runs[0], reader), await callTree(runs[1], reader)];
  for (const side of [0, 1]) {
    const without = await unrecordedTypes(trees[1 - side], trees[side], reader);
    if (without.length > 0) trees[side] = await callTree(runs[side], reader, { without });
  }
  return trees;
}

/** The types of call that `other` has, and that the sender of `calls` evidently does not record. */
async function unrecordedTypes(
  calls: Call[],
  other: Call[],
  reader: ValueReader,
): Promise<SpanType[]> {
  const has = (run: Call[], type: SpanType): boolean => run.some((call) => call.type === type);
  const lacks = (type: SpanType): boolean => has(other, type) && !has(calls, type);
  const models = calls.filter(({ type }) => type === "model");
  if (models.length === 0) return [];
  const types: SpanType[] = lacks("node") && !has(calls, "run") ? ["node"] : [];
  if (!lacks("tool")) return types;
  const scopes = new Set(other.map(({ span }) => span.scope.name));
  const { span } = models[0];
  if (scopes.has(span.scope.name) && !span.attributes.has(FROM_WIRE)) return types;
  // If the model asked for a tool and was then called again, that tool has run.
  for (const model of models.slice(0, -1)) {
    if (await reader.read(() => asksForTool(model))) return [...types, "tool"];
  }
  return types;
}

function asksForTool(model: Call): boolean {
  const answers = contentOf(model, "result")?.messages ?? [];
  return answers.some(({ parts }) => parts.some(({ type }) => type === "tool_call"));
}
