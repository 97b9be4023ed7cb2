import { addUsage, type Usage } from "./usage.ts";

/**
 * Adds up the tokens of the model calls inside another model call. A router, a proxy or a
 * `withSpan` returns the inner reply with its usage, and a trace's total must count that usage
 * once.
 */
export class NestedUsage {
  readonly #outer: NestedUsage | undefined;
  #latest: Usage | undefined;
  #total: Usage | undefined;

  constructor(outer: NestedUsage | undefined) {
    this.#outer = outer;
  }

  /** Ends the call. Gives its usage, which is zero if it only repeats that of inner calls. */
  settle(usage: Usage): Usage {
    const { input, output } = usage;
    const isStated = input !== undefined || output !== undefined;
    // A wrapper without usage gets zero and not unknown, because its inner calls account for it.
    if (!isStated) return this.#total ? { input: 0, output: 0 } : usage;
    if (this.#outer) this.#outer.#add(usage);
    const repeats = [this.#latest, this.#total].some((inner) =>
      inner && inner.input === input && inner.output === output
    );
    return repeats ? { input: 0, output: 0 } : usage;
  }

  #add(usage: Usage): void {
    this.#latest = usage;
    this.#total = addUsage(this.#total ?? {}, usage);
  }
}
