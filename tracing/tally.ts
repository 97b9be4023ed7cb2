import { addReports, type ModelReport } from "./langchain/gen_ai.ts";

/**
 * The tokens of the model calls inside a model call. A router, a proxy or a `withSpan` hands on the
 * reply of the model that it calls, usage and all, and a trace's total must count that once.
 */
export class Tally {
  readonly #outer: Tally | undefined;
  #latest: ModelReport | undefined;
  #total: ModelReport | undefined;

  constructor(outer: Tally | undefined) {
    this.#outer = outer;
  }

  /** Ends the call. Gives its report, with no tokens if it only repeats those of inner calls. */
  settle(report: ModelReport): ModelReport {
    const { model, inputTokens, outputTokens } = report;
    if (inputTokens === undefined && outputTokens === undefined) return report;
    if (this.#outer) this.#outer.#add(report);
    const repeats = [this.#latest, this.#total].some((inner) =>
      inner && inner.inputTokens === inputTokens && inner.outputTokens === outputTokens
    );
    return repeats ? { model, inputTokens: 0, outputTokens: 0 } : report;
  }

  #add(report: ModelReport): void {
    this.#latest = report;
    this.#total = addReports(this.#total ?? {}, report);
  }
}
