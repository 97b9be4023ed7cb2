import type { Summary } from "./summary.ts";

type Added = "inputTokens" | "outputTokens" | "cost" | "modelCalls" | "durationMs";

export type ThreadTotals = Pick<Summary, Added | "tokensPartial" | "costPartial">;

/**
 * What some runs add up to. A run that called a model at an unknown cost makes the total partial,
 * and a total of nothing but unknowns is unknown.
 *
 * @example
 * const { cost, costPartial } = threadTotals(await store.summarize(await store.getThread("th-1")));
 */
export function threadTotals(runs: readonly Summary[]): ThreadTotals {
  const sum = (key: Added): number | null =>
    runs.reduce<number | null>(
      (total, run) => run[key] === null ? total : (total ?? 0) + run[key],
      null,
    );
  const [inputTokens, outputTokens, cost] = [sum("inputTokens"), sum("outputTokens"), sum("cost")];
  const callers = runs.filter(({ modelCalls }) => modelCalls > 0);
  return {
    inputTokens,
    outputTokens,
    tokensPartial: (inputTokens ?? outputTokens) !== null &&
      callers.some((run) => run.tokensPartial || (run.inputTokens ?? run.outputTokens) === null),
    cost,
    costPartial: cost !== null &&
      (runs.some((run) => run.costPartial) || callers.some((run) => run.cost === null)),
    modelCalls: sum("modelCalls") ?? 0,
    durationMs: sum("durationMs") ?? 0,
  };
}
