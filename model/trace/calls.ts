// Several instrumentations, or several layers of one SDK, may each record the same call.
import type { TreeRow } from "../span/tree.ts";
import type { SpanOutline } from "./outline.ts";
import type { Call } from "./repeats/call.ts";
import { mergeNested } from "./repeats/nested.ts";
import { haveSeveralScopes, mergeSiblings } from "./repeats/siblings.ts";

export type { Call };

type Row = TreeRow<SpanOutline>;

/** Among many nested calls, another record of a call is looked for only this many levels down. */
const MAX_LEVELS = 32;

/**
 * The model and tool calls among a trace's rows, each once, in the order of the rows.
 *
 * @example
 * const modelCalls = findCalls(spanTree(outline)).filter(({ span }) => span.kind === "model");
 */
export function findCalls(rows: readonly Row[]): Call[] {
  /** By depth, the call at or above the latest row there, if only plain spans lie between. */
  const enclosing: (Call | undefined)[] = [];
  /** By depth, the nearest tool's span at or above the latest row there. */
  const tools: (SpanOutline | undefined)[] = [];
  const calls: Call[] = [], outermost: Call[] = [];
  /** For each call that has any, those of its kind directly inside it. */
  let inner: Map<Call, Call[]> | undefined;
  for (const { span, depth } of rows) {
    const around = depth > 0 ? enclosing[depth - 1] : undefined;
    const inTool = depth > 0 ? tools[depth - 1] : undefined;
    tools[depth] = span.kind === "tool" ? span : inTool;
    if (span.kind !== "model" && span.kind !== "tool") {
      enclosing[depth] = span.kind === "other" || span.kind === "chain" ? around : undefined;
      continue;
    }
    const call = enclosing[depth] = {
      span,
      depth,
      inTool,
      repeats: [],
      model: span.model,
      spend: span.spend,
    };
    calls.push(call);
    if (around?.span.kind !== span.kind) outermost.push(call);
    else if (!(inner ??= new Map()).get(around)?.push(call)) inner.set(around, [call]);
  }
  if (!inner && !haveSeveralScopes(calls)) return calls;

  // Inner calls are merged first, so that each outer call sees what is left of them.
  const merged = new Set<Call>();
  const remaining = new Map<Call, Call[]>();
  const mergeGroup = (group: Call[]): Call[] =>
    mergeSiblings(group.flatMap((call) => remaining.get(call) ?? call), merged);
  for (const call of calls.toReversed()) {
    const inside = inner?.get(call);
    if (inside) remaining.set(call, nearest(call, mergeNested(call, mergeGroup(inside), merged)));
  }
  mergeGroup(outermost);
  const places = new Map(calls.map(({ span }, place) => [span, place]));
  const left = calls.filter((call) => !merged.has(call));
  for (const { repeats } of left) repeats.sort((a, b) => places.get(a)! - places.get(b)!);
  return left;
}

/** Handing every call up through a deep recursion would take quadratic time. */
function nearest(outer: Call, calls: Call[]): Call[] {
  if (calls.length <= MAX_LEVELS) return calls;
  return calls.filter(({ depth }) => depth - outer.depth < MAX_LEVELS);
}
