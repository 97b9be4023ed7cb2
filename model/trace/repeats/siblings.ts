// If an instrumentation does not make its span the current one, another's record of the same call
// stands beside it.
import { compare } from "../../text/compact.ts";
import { UUID } from "../../text/uuid.ts";
import type { SpanOutline } from "../outline.ts";
import {
  absorb,
  type Call,
  hasSameTokens,
  hasTokens,
  haveOneResponse,
  isFinishedModelCall,
  isSameModel,
  shareCount,
} from "./call.ts";

/** Two records of a call overlap by all but this much of the shorter, or by most of it. */
const OVERLAP_SLACK = 2_000_000n;
/** A call is compared with at most this many concurrent calls, to find another record of it. */
const MAX_CONCURRENT = 256;
const PLAIN_UUID = new RegExp(`^${UUID}$`, "i");

/** Returns the calls that are left once those that record one call are merged. */
export function mergeSiblings(calls: Call[], merged: Set<Call>): Call[] {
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

/** Whether more than one instrumentation has recorded the finished model calls. */
export function haveSeveralScopes(calls: readonly Call[]): boolean {
  const scope = calls.find(isFinishedModelCall)?.span.scope;
  return calls.some((call) => isFinishedModelCall(call) && call.span.scope !== scope);
}

function isOtherRecord(earlier: Call, call: Call): boolean {
  const [a, b] = [earlier.span, call.span];
  if ([a, ...earlier.repeats].some(({ scope }) => scope === b.scope)) return false;
  if (a.sender.instance !== b.sender.instance) return false;
  const end = a.end < b.end ? a.end : b.end;
  const shorter = a.end - a.start < b.end - b.start ? a.end - a.start : b.end - b.start;
  if (isBeyondSlack(shorter - (end - b.start), shorter)) return false;
  const isAlike = isSameModel(earlier.model, call.model) && !haveOtherResponses(a, b);
  if (!isAlike && !haveOneResponse(earlier, call)) return false;
  const [tool, other] = [earlier.inTool, call.inTool];
  // One instrumentation records each tool call once, so these two spans are of different calls.
  if (tool && other && tool !== other && tool.scope === other.scope) return false;
  if (hasSameTokens(earlier, call)) return true;
  // The record that is made outside the tool's span cannot have begun before the tool did.
  if (other && isBeyondSlack(other.start - a.start, shorter)) return false;
  return !hasTokens(earlier) || !hasTokens(call) || shareCount(earlier.spend!, call.spend!);
}

function isBeyondSlack(time: bigint, duration: bigint): boolean {
  return time > OVERLAP_SLACK && time * 10n > duration;
}

/**
 * Some SDKs make up an id, which says nothing of the response. So two ids are compared only if they
 * have one length, as a provider's do, and are not plain UUIDs.
 */
function haveOtherResponses(
  { responseId: a }: SpanOutline,
  { responseId: b }: SpanOutline,
): boolean {
  return a !== b && a?.length === b?.length && !PLAIN_UUID.test(a!);
}
