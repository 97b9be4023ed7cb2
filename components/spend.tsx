import type { VNode } from "preact";
import { type CostBounds, formatCost, formatCount, UNKNOWN } from "../model/text/format.ts";
import type { Summary } from "../model/trace/summary.ts";

type TokensProps = Pick<Summary, "inputTokens" | "outputTokens"> & { tokensPartial?: boolean };

/** Tokens in and out. A total that misses some calls is marked as a lower bound. */
export function Tokens({ inputTokens, outputTokens, tokensPartial }: TokensProps): VNode {
  if (inputTokens === null && outputTokens === null) return <span class="faint">{UNKNOWN}</span>;
  return (
    <span title={tokensPartial ? "Partial: some model calls state no tokens" : undefined}>
      {`${tokensPartial ? "≥ " : ""}${formatCount(inputTokens)} `}
      <span class="faint">in</span> <span class="tokens-out">{formatCount(outputTokens)}</span>{" "}
      <span class="faint">out</span>
    </span>
  );
}

type CostProps = Pick<Summary, "cost"> & CostBounds & { modelCalls?: number };

/** A cost, which says so when it is partial or unknown. Without a model call there is none. */
export function Cost({ cost, costPartial, costUpperBound, modelCalls }: CostProps): VNode {
  if (cost === null) {
    return modelCalls === 0
      ? <span class="faint">{UNKNOWN}</span>
      : <span class="faint" title="The price or the token count is not known">unknown</span>;
  }
  const reasons = [
    costPartial && "Some model calls have no known cost",
    costUpperBound &&
    "The sender did not record cached tokens, or which calls of a rerun were live, so all are at the full price",
  ];
  return (
    <span title={reasons.filter(Boolean).join(". ") || undefined}>
      {formatCost(cost, { costPartial, costUpperBound })}{" "}
      {costPartial && <span class="faint">partial</span>}
    </span>
  );
}
