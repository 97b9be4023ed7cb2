// A call, and what tells whether two spans record the same one.
import type { SpanSpend } from "../../span/span.ts";
import type { SpanOutline } from "../outline.ts";
import { totalTokens, UNKNOWN_SPEND } from "../spend.ts";

/** A model or tool call, however many spans record it. */
export interface Call {
  /** The span that stands for the call. */
  span: SpanOutline;
  depth: number;
  /** The nearest tool call that it is made in. */
  inTool: SpanOutline | undefined;
  /** The other spans that record it, in the order of the rows. They add to no total. */
  repeats: SpanOutline[];
  model: string | undefined;
  spend: SpanSpend | undefined;
}

export function isFinishedModelCall({ span }: Call): boolean {
  return span.kind === "model" && !span.open;
}

/** Makes a call of two records, and adds the second to `merged`. */
export function absorb(call: Call, repeat: Call, merged: Set<Call>): void {
  addRepeats(call, repeat);
  const isReplayed = call.spend?.isReplayed ?? repeat.spend?.isReplayed;
  if (compareDetail(repeat.spend, call.spend) > 0) {
    call.spend = repeat.spend;
    call.model = repeat.model ?? call.model;
  }
  // Another instrumentation's record of a replayed call has a price that nobody paid.
  if (isReplayed) call.spend = { ...call.spend!, cost: 0, costUpperBound: false, isReplayed };
  call.model ??= repeat.model;
  merged.add(repeat);
}

/** Gives a call the spans of another record. That record must not be used afterwards. */
export function addRepeats(call: Call, { span, repeats }: Call): void {
  // Copying the longer list at every level of a deep recursion would take quadratic time.
  const [shorter, longer] = [call.repeats, repeats].sort((a, b) => a.length - b.length);
  for (const other of [...shorter, span]) longer.push(other);
  call.repeats = longer;
}

/** Positive if the first record of a call's usage and cost is the more complete one. */
function compareDetail(a: SpanSpend = UNKNOWN_SPEND, b: SpanSpend = UNKNOWN_SPEND): number {
  const known = ({ inputTokens, outputTokens, cost }: SpanSpend): number =>
    [inputTokens, outputTokens, cost].filter(Boolean).length;
  const isBound = ({ isPartial, costUpperBound }: SpanSpend): number =>
    isPartial || costUpperBound ? 1 : 0;
  // The record with fewer tokens has left out the cached ones, or the reasoning.
  return known(a) - known(b) || (totalTokens(a) ?? 0) - (totalTokens(b) ?? 0) ||
    isBound(b) - isBound(a);
}

/** Some SDKs write zeros for a usage that they do not know. */
export function hasTokens({ spend }: Call): boolean {
  return spend !== undefined && Boolean(totalTokens(spend));
}

export function hasSameTokens(a: Call, b: Call): boolean {
  return hasTokens(a) && a.spend!.inputTokens === b.spend?.inputTokens &&
    a.spend!.outputTokens === b.spend.outputTokens;
}

/** Senders differ on whether cached tokens are input, so one count that agrees will do. */
export function shareCount(a: SpanSpend, b: SpanSpend): boolean {
  return (Boolean(a.inputTokens) && a.inputTokens === b.inputTokens) ||
    (Boolean(a.outputTokens) && a.outputTokens === b.outputTokens);
}

export function haveOneResponse({ span: a }: Call, { span: b }: Call): boolean {
  return a.responseId !== undefined && a.responseId === b.responseId;
}

/** One record may name the alias that was asked for, or a gateway's prefix, and one the version. */
export function isSameModel(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined) return true;
  const [left, right] = [a, b].map((name) =>
    name.replace(/[-@](0|\d{3,4}|latest|20\d{2}-?\d\d-?\d\d)\b.*/, "")
  );
  return left.endsWith(right) || right.endsWith(left);
}
