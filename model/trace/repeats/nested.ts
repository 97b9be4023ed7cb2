// Each layer of an SDK, or each instrumentation, may wrap one call in a span of its own.
import type { SpanSpend } from "../../span/span.ts";
import type { SpanOutline } from "../outline.ts";
import { addAmounts, UNKNOWN_SPEND } from "../spend.ts";
import {
  absorb,
  addRepeats,
  type Call,
  hasSameTokens,
  hasTokens,
  haveOneResponse,
  isFinishedModelCall,
  isSameModel,
  shareCount,
} from "./call.ts";

/** Answers this short, such as a classifier's, often have the same length by chance. */
const FEW_TOKENS = 4;

/** Returns the calls that are left of an outer call and those inside it. */
export function mergeNested(outer: Call, inside: Call[], merged: Set<Call>): Call[] {
  const layers = layersOf(outer, inside);
  const finished = layers.filter(isFinishedModelCall);
  const requests = requestsAmong(outer, finished);
  // An open span would add nothing to the totals until it ends, which it may never do.
  if (requests.length > (outer.span.open ? 0 : 1)) {
    const last = requests.at(-1)!;
    if (requests.length > 1) giveRemainder(outer, requests, merged);
    else for (const call of finished) if (call !== last) absorb(last, call, merged);
    addRepeats(requests.findLast((call) => !merged.has(call))!, outer);
    merged.add(outer);
  } else {
    takeFallback(outer, finished);
    for (const call of layers) absorb(outer, call, merged);
  }
  return [outer, ...inside].filter((call) => !merged.has(call));
}

/**
 * The inner calls that record the outer call's own work. An embedding, or a call to another model
 * with other tokens, is work on the side, as that of a cache or a guardrail is.
 */
function layersOf(outer: Call, inside: readonly Call[]): Call[] {
  if (outer.span.kind === "tool") return inside.filter(({ span }) => isSameTool(outer.span, span));
  const own = inside.filter((call) =>
    !call.span.isEmbedding || outer.span.isEmbedding || hasSameTokens(outer, call)
  );
  if (!hasTokens(outer)) return own;
  // A router has a name of its own, but its tokens are the total of the calls inside.
  if (own.filter(hasTokens).length > 1 && isSameUsage(outer.spend!, totalOf(own))) return own;
  return own.filter((call) => !hasTokens(call) || mayBeOneCall(outer, call));
}

/** Both records have tokens. */
function mayBeOneCall(outer: Call, inner: Call): boolean {
  if (haveOneResponse(outer, inner)) return true;
  const [a, b] = [outer.span, inner.span];
  // A span that is left as the current one after its end becomes the parent of the next call.
  const isLater = !a.open && b.start > a.end && a.sender.instance === b.sender.instance;
  if (isLater) return hasSameTokens(outer, inner);
  return isSameModel(outer.model, inner.model) || isSameUsage(outer.spend!, inner.spend!);
}

function isSameUsage(a: SpanSpend, b: SpanSpend): boolean {
  return shareCount(a, b) && (a.inputTokens === b.inputTokens || a.outputTokens! > FEW_TOKENS);
}

/** The layers that are requests of their own. A failed attempt is one only if it states usage. */
function requestsAmong(outer: Call, layers: readonly Call[]): Call[] {
  // If only the outer span states usage, nothing tells how that divides among the requests.
  if (statesUsage(outer) && !layers.some(statesUsage)) return [];
  const counts = new Map<string, number>();
  for (const { span: { name } } of layers.filter(hasSucceeded)) {
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  // The phases of one request, which some SDKs record as model calls too, differ in name.
  return layers.filter((call) =>
    statesUsage(call) || (hasSucceeded(call) && counts.get(call.span.name)! > 1)
  );
}

/** A call that failed and went on to another model has that model, and its price. */
function takeFallback(outer: Call, layers: readonly Call[]): void {
  const answer = layers.findLast(hasSucceeded);
  if (!answer || layers.every(hasSucceeded) || isSameModel(outer.model, answer.model)) return;
  outer.model = answer.model;
  if (outer.spend === undefined || outer.spend.isReplayed) return;
  outer.spend = statesUsage(answer) ? answer.spend : { ...outer.spend, cost: null };
}

/**
 * Gives the requests that state no usage what the outer span has beyond the others. That cannot be
 * divided, so they become one call.
 */
function giveRemainder(outer: Call, requests: readonly Call[], merged: Set<Call>): void {
  const { spend: total, model } = outer;
  const stating = requests.filter(statesUsage);
  const silent = requests.filter((call) => !statesUsage(call));
  if (!total || silent.length === 0) return;
  const known = totalOf(stating);
  const rest = (field: "inputTokens" | "outputTokens" | "cost"): number | null =>
    total[field] === null || known[field] === null || total[field] < known[field]
      ? null
      : total[field] - known[field];
  const [inputTokens, outputTokens] = [rest("inputTokens"), rest("outputTokens")];
  // An outer span may state the tokens of its last request alone.
  if (!inputTokens || outputTokens === null) return;
  const isPriced = requests.every((call) => isSameModel(model, call.model)) &&
    stating.every(({ spend }) => spend!.cost !== null);
  const [first, ...others] = silent;
  for (const other of others) absorb(first, other, merged);
  first.spend = { ...total, inputTokens, outputTokens, cost: isPriced ? rest("cost") : null };
}

function statesUsage(call: Call): boolean {
  return hasTokens(call) || Boolean(call.spend?.cost);
}

function hasSucceeded({ span }: Call): boolean {
  return span.error === undefined;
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
