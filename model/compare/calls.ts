import { callName, superstep } from "../reading/call_identity.ts";
import { compare } from "../text/compact.ts";
import type { SpanType } from "../conventions/convention.ts";
import { fieldKey, spanKind, spanType } from "../reading/fields.ts";
import { mastra } from "../conventions/mastra.ts";
import { nooa } from "../conventions/nooa.ts";
import { langGraphPlace } from "../conventions/lang_graph.ts";
import { hasFailed } from "../conventions/open_telemetry.ts";
import type { Span } from "../span/span.ts";
import { byStart, spanTree } from "../span/tree.ts";
import type { ValueReader } from "../span/value_reader.ts";

/** A span that says what the agent did: a run, a step, a model call, a tool call and the like. */
export interface Call {
  span: Span;
  /**
   * The span's direct parent, which may be internal to the SDK. Some SDKs record a call's answer
   * there.
   */
  parentSpan: Span | undefined;
  type: SpanType;
  name: string;
  /** The graph's superstep, for a node. */
  superstep: number | null;
  depth: number;
  parent: Call | null;
  children: Call[];
}

/**
 * The calls of a trace, depth first and in order of start, without the SDK's internal spans. With
 * `everySpan`, or if the trace has no span of a known type, every span is a call. Spans of the
 * types in `without` are left out, and the calls inside them take their place.
 *
 * @example
 * for (const { name, depth } of await callTree(spans, reader)) console.log(depth, name);
 */
export async function callTree(
  spans: readonly Span[],
  reader: ValueReader,
  { everySpan = false, without = [] as readonly SpanType[] } = {},
): Promise<Call[]> {
  const rows = await reader.read(() => spanTree(spans));
  const types = await reader.map(rows, ({ span }) => spanType(span));
  const keepsAll = everySpan || types.every((type) => type === "other");
  const top: Call[] = [];
  /** For the current row's ancestor at each depth, its own call or else the nearest one above it. */
  const nearest: (Call | null)[] = [];
  await reader.map(rows, (row, index) => {
    const { span, depth } = row;
    const type = types[index];
    const above = depth > 0 ? nearest[depth - 1] : null;
    if (without.includes(type) || (!keepsAll && !isSignificant(span, type))) {
      return void (nearest[depth] = above);
    }
    // Some SDKs run tools inside the model's span when its answer is streamed. They become its
    // siblings, as they are otherwise.
    const parent = !keepsAll && type === "tool" && above?.type === "model" ? above.parent : above;
    const call: Call = {
      span,
      parentSpan: row.parent?.span,
      type,
      name: callName(span, type),
      superstep: superstep(span, type),
      depth: parent ? parent.depth + 1 : 0,
      parent,
      children: [],
    };
    (parent?.children ?? top).push(call);
    nearest[depth] = call;
  });

  const calls: Call[] = [];
  const stack = top.sort(inOrder).toReversed();
  for (let call = stack.pop(); call; call = stack.pop()) {
    calls.push(call);
    if (call.children.length === 0) continue;
    for (const child of call.children.sort(inOrder).toReversed()) stack.push(child);
  }
  return calls;
}

/** The calls above one, the outermost first. */
export function callersOf(call: Call): Call[] {
  const callers: Call[] = [];
  for (let above = call.parent; above; above = above.parent) callers.push(above);
  return callers.reverse();
}

/** Many clocks tick in milliseconds, and several supersteps fit in one. */
function inOrder(a: Call, b: Call): number {
  return compare(a.span.start, b.span.start) || (a.superstep ?? 0) - (b.superstep ?? 0) ||
    byStart(a.span, b.span);
}

function isSignificant(span: Span, type: SpanType): boolean {
  if (type !== "other" && !span.marks?.repeats) return true;
  if (hasFailed(span) && !span.marks?.failedInside) return true;
  const hasContent = fieldKey(span, "input") ?? fieldKey(span, "output");
  return type === "other" && hasContent !== undefined && !isInternal(span);
}

/** Whether a span is one in which a framework only repeats the content of the calls around it. */
function isInternal(span: Span): boolean {
  if (spanKind(span) === "chain") return span.name === "generation" || !!langGraphPlace(span);
  return (mastra.kind!(span) ?? nooa.kind!(span)) !== undefined;
}
