// Each layer of an SDK, or each instrumentation, may wrap one call in a span of its own.
import { namesEmbedding } from "../../reading/fields.ts";
import type { SpanSpend } from "../../span/span.ts";
import type { SpanOutline } from "../outline.ts";
import { addAmounts, UNKNOWN_SPEND } from "../spend.ts";
import {
  absorb,
  addRepeats,
  type Call,
  hasSameTokens,
  hasTokens,
  isFinishedModelCall,
  isSameModel,
  shareCount,
} from "./call.ts";

/** Returns the calls that are left of an outer call and those inside it. */
export function mergeNested(outer: Call, inside: Call[], merged: Set<Call>): Call[] {
  const layers = layersOf(outer, inside);
  const requests = separateRequests(outer, layers);
  if (requests.length > 0) {
    giveRemainder(outer, requests);
    addRepeats(requests.at(-1)!, outer);
    merged.add(outer);
    return inside;
  }
  for (const call of layers) absorb(outer, call, merged);
  return [outer, ...inside.filter((call) => !merged.has(call))];
}

/**
 * The inner calls that record the outer call's own work. An embedding, or a call to another model
 * with other tokens, is work on the side, as that of a cache or a guardrail is.
 */
function layersOf(outer: Call, inside: readonly Call[]): Call[] {
  if (outer.span.kind === "tool") return inside.filter(({ span }) => isSameTool(outer.span, span));
  const own = inside.filter((call) =>
    !isEmbedding(call) || isEmbedding(outer) || hasSameTokens(outer, call)
  );
  // A router or a deployment has a name of its own, but its tokens are those of the calls inside.
  if (!hasTokens(outer) || shareCount(outer.spend!, totalOf(own))) return own;
  return own.filter((call) => !hasTokens(call) || mayBeOneCall(outer, call));
}

/** Both records have tokens. */
function mayBeOneCall(outer: Call, inner: Call): boolean {
  const [a, b] = [outer.span, inner.span];
  if (a.responseId !== undefined && a.responseId === b.responseId) return true;
  // A span that is left as the current one after its end becomes the parent of the next call.
  const isLater = !a.open && b.start > a.end && a.sender.instance === b.sender.instance;
  if (isLater) return hasSameTokens(outer, inner);
  return isSameModel(outer.model, inner.model) || shareCount(outer.spend!, inner.spend!);
}

/**
 * The requests that an outer span only wraps, or none if it stands for the call itself. Failed
 * attempts of one request are one call, unless it went on to another model.
 */
function separateRequests(outer: Call, layers: readonly Call[]): Call[] {
  const finished = layers.filter(isFinishedModelCall);
  const counted = finished.filter(({ spend }) => spend !== undefined);
  // The outer span would add nothing to the totals until it ends, which it may never do.
  if (outer.span.open) return counted;
  // No request could be given its share of the outer span's tokens.
  if (counted.length === 0 && hasTokens(outer)) return [];
  const succeeded = finished.filter(({ span }) => span.error === undefined);
  const alike = Map.groupBy(succeeded, ({ span }) => span.name);
  const requests = finished.filter(({ span, spend, model }) =>
    // The phases of one request, which some SDKs record as model calls too, differ in name.
    spend !== undefined || (span.error === undefined
      ? alike.get(span.name)!.length > 1
      : !isSameModel(model, finished.at(-1)!.model))
  );
  return requests.length > 1 ? requests : [];
}

/** If just one request states no tokens, it has those of the outer span that the others lack. */
function giveRemainder({ spend: total, model }: Call, requests: readonly Call[]): void {
  const [unknown, ...others] = requests.filter(({ spend }) => spend === undefined);
  if (!total || !unknown || others.length > 0 || unknown.span.error !== undefined) return;
  const known = totalOf(requests);
  const rest = (field: "inputTokens" | "outputTokens" | "cost"): number | null =>
    total[field] === null || known[field] === null || total[field] < known[field]
      ? null
      : total[field] - known[field];
  const [inputTokens, outputTokens] = [rest("inputTokens"), rest("outputTokens")];
  // An outer span may state the tokens of its last request alone.
  if (!inputTokens || outputTokens === null) return;
  const isPriced = requests.every((call) =>
    isSameModel(model, call.model) && call.spend?.cost !== null
  );
  unknown.spend = { ...total, inputTokens, outputTokens, cost: isPriced ? rest("cost") : null };
}

function totalOf(calls: readonly Call[]): SpanSpend {
  const total = { ...UNKNOWN_SPEND };
  for (const { spend = UNKNOWN_SPEND } of calls) {
    total.inputTokens = addAmounts(total.inputTokens, spend.inputTokens);
    total.outputTokens = addAmounts(total.outputTokens, spend.outputTokens);
    total.cost = addAmounts(total.cost, spend.cost);
  }
  return total;
}

function isSameTool(a: SpanOutline, b: SpanOutline): boolean {
  if (a.toolCallId && b.toolCallId) return a.toolCallId === b.toolCallId;
  // Within one instrumentation, a tool in a tool of its name is a tool that calls itself.
  return a.tool === b.tool && a.scope !== b.scope;
}

function isEmbedding({ span, model }: Call): boolean {
  return namesEmbedding(span.name, model);
}
