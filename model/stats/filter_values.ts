import { foldLine } from "../search/fold.ts";
import { compare } from "../text/compact.ts";
import type { TraceRecord } from "../trace/summary.ts";
import type { Dimension } from "./dimensions.ts";
import { countCaveats } from "./figures.ts";
import { type GroupTotals, MAX_GROUPS } from "./groups.ts";
import type { Period } from "./period.ts";
import type { Tally } from "./tally.ts";
import type { FilterValues } from "./views.ts";

/** Counts the runs that have each value of a dimension, for the values that contain `part`. */
export class ValueCounts implements Tally {
  readonly readsDetails: boolean;
  readonly rollupNames: readonly string[];
  readonly #runs = new Map<string, number>();
  readonly #part: string;
  #cutRuns = 0;
  #isFull = false;

  constructor(
    readonly period: Period,
    private readonly dimension: Dimension,
    part: string,
    private readonly now: number,
  ) {
    this.readsDetails = dimension.readsDetails ?? false;
    this.rollupNames = [dimension.name];
    this.#part = foldLine(part);
  }

  add(record: TraceRecord): void {
    if (this.dimension.isCut?.(record)) this.#cutRuns++;
    for (const value of this.dimension.values(record, this.now)) this.#count(value, 1);
  }

  merge(_: number, [groups]: (readonly GroupTotals[])[]): void {
    for (const { name, runs } of groups) if (name !== null) this.#count(name, runs);
  }

  describe(limit: number): FilterValues {
    return {
      values: [...this.#runs].sort(([a, x], [b, y]) => y - x || compare(a, b)).slice(0, limit)
        .map(([value, runs]) => ({ value, runs, term: this.dimension.term(value)! })),
      valueCount: this.#runs.size,
      caveats: countCaveats(this.dimension.name, this.#cutRuns, this.#isFull),
    };
  }

  #count(value: string, runs: number): void {
    const known = this.#runs.get(value);
    if (known !== undefined) this.#runs.set(value, known + runs);
    else if (this.#part && !foldLine(value).includes(this.#part)) return;
    else if (this.#runs.size < MAX_GROUPS) this.#runs.set(value, runs);
    else this.#isFull = true;
  }
}
