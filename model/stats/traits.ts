// Counts the traits of one agent's runs: among those that match a search, and among the others.
import type { TraceRecord } from "../trace/summary.ts";
import { type Dimension, findDimension, metadataDimension } from "./dimensions.ts";

// deno-fmt-ignore
const DIMENSIONS = [
  "model", "prompt", "source", "tool", "node", "edge", "tag", "user", "experiment", "error",
  "model.failed", "tool.failed", "node.failed",
].map((name) => findDimension(name)!);

/** A key such as a request's id has a new value in each run, and must not crowd out the rest. */
const MAX_VALUES = 4_000, MAX_KEYS = 64, MAX_TRAITS = 40_000;

export interface TraitCount {
  matching: number;
  others: number;
  /** The id of a matching run that has the trait. */
  example: string | undefined;
}

export interface DimensionCounts {
  dimension: Dimension;
  values: Map<string, TraitCount>;
  /**
   * Some values were left out. Which ones does not depend on whether their runs match, so the test
   * is unbiased.
   */
  isFull: boolean;
  cutRuns: number;
}

function newCounts(dimension: Dimension): DimensionCounts {
  return { dimension, values: new Map(), isFull: false, cutRuns: 0 };
}

export class TraitCounts {
  matching = 0;
  others = 0;
  hasMoreKeys = false;
  readonly #fixed = DIMENSIONS.map(newCounts);
  readonly #byKey = new Map<string, DimensionCounts>();
  #traits = 0;

  get dimensions(): DimensionCounts[] {
    return [...this.#fixed, ...this.#byKey.values()];
  }

  add(run: TraceRecord, matches: boolean): void {
    if (matches) this.matching++;
    else this.others++;
    const mayBeCut = run.cutLists.length > 0 || run.tags.length > 0;
    for (const counts of this.#fixed) {
      if (mayBeCut && counts.dimension.isCut?.(run)) counts.cutRuns++;
      for (const value of counts.dimension.values(run, 0)) this.#count(counts, value, run, matches);
    }
    const { metadata } = run;
    for (const key of Object.keys(metadata)) {
      let counts = this.#byKey.get(key);
      if (!counts && this.#byKey.size < MAX_KEYS) {
        this.#byKey.set(key, counts = newCounts(metadataDimension(key)));
      }
      if (counts) this.#count(counts, String(metadata[key]), run, matches);
      else this.hasMoreKeys = true;
    }
  }

  #count(counts: DimensionCounts, value: string, run: TraceRecord, matches: boolean): void {
    let count = counts.values.get(value);
    if (!count) {
      const hasRoom = counts.values.size < MAX_VALUES && this.#traits++ < MAX_TRAITS;
      if (!hasRoom) return void (counts.isFull = true);
      counts.values.set(value, count = { matching: 0, others: 0, example: undefined });
    }
    if (!matches) count.others++;
    else if (count.matching++ === 0) count.example = run.traceId;
  }
}

/** Returns a run's traits as texts, for measuring how alike two runs are. */
export function traitsOf(run: TraceRecord): Set<string> {
  return new Set([
    ...DIMENSIONS.flatMap(({ name, values }) => values(run, 0).map((value) => `${name} ${value}`)),
    ...Object.entries(run.metadata).map(([key, value]) => `meta.${key} ${value}`),
  ]);
}
