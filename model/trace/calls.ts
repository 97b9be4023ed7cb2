// Several instrumentations, or several layers of one SDK, may each record the same call.
import { compare } from "../text/compact.ts";
import type { TreeRow } from "../span/tree.ts";
import type { SpanSpend } from "../span/span.ts";
import type { SpanOutline } from "./outline.ts";

type Row = TreeRow<SpanOutline>;

/** Two records of a call overlap by all but this much of the shorter, or by most of it. */
const OVERLAP_SLACK = 2_000_000n;
/** A call is compared with at most this many concurrent calls, to find another record of it. */
const MAX_CONCURRENT = 256;
/** Among many nested calls, another record of a call is looked for only this many levels down. */
const MAX_LEVELS = 32;

/** A model or tool call, however many spans record it. */
export interface Call {
  /** The span that stands for the call. */
  span: SpanOutline;
  depth: number;
  /** The other spans that record it. They add to no total. */
  repeats: SpanOutline[];
  model: string | undefined;
  spend: SpanSpend | undefined;
}

/**
 * The model and tool calls among a trace's rows, each once, in the order of the rows.
 *
 * @example
 * const modelCalls = findCalls(spanTree(outline)).filter(({ span }) => span.kind === "model");
 */
export function findCalls(rows: readonly Row[]): Call[] {
  /** By depth, the call at or above the latest row there, if only plain spans lie between. */
  const enclosing: (Call | undefined)[] = [];
  const calls: Call[] = [], outermost: Call[] = [];
  /** For each call that has any, those of its kind directly inside it. */
  let inner: Map<Call, Call[]> | undefined;
  for (const { span, depth } of rows) {
    const around = depth > 0 ? enclosing[depth - 1] : undefined;
    if (span.kind !== "model" && span.kind !== "tool") {
      enclosing[depth] = span.kind === "other" || span.kind === "chain" ? around : undefined;
      continue;
    }
    const call = enclosing[depth] = {
      span,
      depth,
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
  return calls.filter((call) => !merged.has(call));
}

/** Handing every call up through a deep recursion would take quadratic time. */
function nearest(outer: Call, calls: Call[]): Call[] {
  if (calls.length <= MAX_LEVELS) return calls;
  return calls.filter(({ depth }) => depth - outer.depth < MAX_LEVELS);
}

/** Returns the calls that are left of an outer call and those inside it. */
function mergeNested(outer: Call, inside: Call[], merged: Set<Call>): Call[] {
  const alike = inside.filter((call) => isLayerOf(outer, call));
  const counted = alike.filter(({ spend }) => spend !== undefined);
  if (counted.length > 1) {
    // The outer span wraps several requests, and its tokens are their total.
    counted.at(-1)!.repeats.push(outer.span, ...outer.repeats);
    merged.add(outer);
    return inside;
  }
  for (const call of alike) absorb(outer, call, merged);
  return [outer, ...inside.filter((call) => !merged.has(call))];
}

/**
 * Whether two nested spans record one call. A call to another model with its own tokens, such as a
 * cache's embedding, is a separate one.
 */
function isLayerOf(outer: Call, inner: Call): boolean {
  if (outer.span.kind === "tool") return isSameTool(outer.span, inner.span);
  return !hasTokens(outer) || !hasTokens(inner) || hasSameTokens(outer, inner) ||
    isSameModel(outer.model, inner.model);
}

function isSameTool(a: SpanOutline, b: SpanOutline): boolean {
  if (a.toolCallId && b.toolCallId) return a.toolCallId === b.toolCallId;
  // Within one instrumentation, a tool in a tool of its name is a tool that calls itself.
  return a.tool === b.tool && a.scope !== b.scope;
}

/**
 * Merges siblings that record one call. They arise when an instrumentation does not make its span
 * the current one.
 */
function mergeSiblings(calls: Call[], merged: Set<Call>): Call[] {
  if (!haveSeveralScopes(calls)) return calls;
  const models = calls.filter(isFinishedModelCall);
  let underWay: Call[] = [];
  for (const call of models.sort((a, b) => compare(a.span.start, b.span.start))) {
    underWay = underWay.filter(({ span }) => span.end >= call.span.start).slice(-MAX_CONCURRENT);
    const first = underWay.find((earlier) => isOtherRecord(earlier, call));
    if (first) absorb(first, call, merged);
    else underWay.push(call);
  }
  return calls.filter((call) => !merged.has(call));
}

function isFinishedModelCall({ span }: Call): boolean {
  return span.kind === "model" && !span.open;
}

/** Whether more than one instrumentation has recorded the finished model calls. */
function haveSeveralScopes(calls: readonly Call[]): boolean {
  const scope = calls.find(isFinishedModelCall)?.span.scope;
  return calls.some((call) => isFinishedModelCall(call) && call.span.scope !== scope);
}

function isOtherRecord(earlier: Call, call: Call): boolean {
  const [a, b] = [earlier.span, call.span];
  if ([a, ...earlier.repeats].some(({ scope }) => scope === b.scope)) return false;
  if (a.sender.instance !== b.sender.instance) return false;
  const end = a.end < b.end ? a.end : b.end;
  const shorter = a.end - a.start < b.end - b.start ? a.end - a.start : b.end - b.start;
  const outside = shorter - (end - b.start);
  if (outside > OVERLAP_SLACK && outside * 10n > shorter) return false;
  if (!isSameModel(earlier.model, call.model)) return false;
  // Senders differ on whether cached tokens are input, so one count that agrees will do.
  return !hasTokens(earlier) || !hasTokens(call) ||
    earlier.spend!.inputTokens === call.spend!.inputTokens ||
    earlier.spend!.outputTokens === call.spend!.outputTokens;
}

function absorb(call: Call, repeat: Call, merged: Set<Call>): void {
  for (const span of [repeat.span, ...repeat.repeats]) call.repeats.push(span);
  const isReplayed = call.spend?.isReplayed ?? repeat.spend?.isReplayed;
  if (detailOf(repeat) > detailOf(call)) {
    call.spend = repeat.spend;
    call.model = repeat.model ?? call.model;
  }
  // Another instrumentation's record of a replayed call has a price that nobody paid.
  if (isReplayed) call.spend = { ...call.spend!, cost: 0, costUpperBound: false, isReplayed };
  call.model ??= repeat.model;
  merged.add(repeat);
}

/** How complete a record's usage and cost are. */
function detailOf({ spend }: Call): number {
  const known = [spend?.inputTokens, spend?.outputTokens, spend?.cost].filter(Boolean).length;
  return spend?.isPartial || spend?.costUpperBound ? known - 0.5 : known;
}

function hasTokens({ spend }: Call): boolean {
  return spend !== undefined && (spend.inputTokens ?? spend.outputTokens) !== null;
}

function hasSameTokens({ spend: a }: Call, { spend: b }: Call): boolean {
  return a!.inputTokens === b!.inputTokens && a!.outputTokens === b!.outputTokens;
}

/** One record may name the alias that was asked for, or a gateway's prefix, and one the version. */
function isSameModel(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined) return true;
  const [left, right] = [a, b].map((name) =>
    name.replace(/[-@](0|latest|20\d{2}-?\d\d-?\d\d)\b.*/, "")
  );
  return left.endsWith(right) || right.endsWith(left);
}
