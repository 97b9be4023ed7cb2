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
  /** A matching run that has it. */
  example: string | undefined;
}

export interface Counted {
  dimension: Dimension;
  values: Map<string, TraitCount>;
  /** Which values get in does not depend on whether their runs match, so the test stays fair. */
  isFull: boolean;
  cutRuns: number;
}

function counted(dimension: Dimension): Counted {
  return { dimension, values: new Map(), isFull: false, cutRuns: 0 };
}

export class TraitCounts {
  matching = 0;
  others = 0;
  hasMoreKeys = false;
  readonly #fixed = DIMENSIONS.map(counted);
  readonly #byKey = new Map<string, Counted>();
  #traits = 0;

  get dimensions(): Counted[] {
    return [...this.#fixed, ...this.#byKey.values()];
  }

  add(run: TraceRecord, matches: boolean): void {
    if (matches) this.matching++;
    else this.others++;
    const mayBeCut = run.cutLists.length > 0 || run.tags.length > 0;
    for (const own of this.#fixed) {
      if (mayBeCut && own.dimension.isCut?.(run)) own.cutRuns++;
      for (const value of own.dimension.values(run, 0)) this.#count(own, value, run, matches);
    }
    const { metadata } = run;
    for (const key of Object.keys(metadata)) {
      let own = this.#byKey.get(key);
      if (!own && this.#byKey.size < MAX_KEYS) {
        this.#byKey.set(key, own = counted(metadataDimension(key)));
      }
      if (own) this.#count(own, String(metadata[key]), run, matches);
      else this.hasMoreKeys = true;
    }
  }

  #count(own: Counted, value: string, run: TraceRecord, matches: boolean): void {
    let count = own.values.get(value);
    if (!count) {
      const hasRoom = own.values.size < MAX_VALUES && this.#traits++ < MAX_TRAITS;
      if (!hasRoom) return void (own.isFull = true);
      own.values.set(value, count = { matching: 0, others: 0, example: undefined });
    }
    if (!matches) count.others++;
    else if (count.matching++ === 0) count.example = run.traceId;
  }
}

/** A run's traits as texts, to tell how alike two runs are. */
export function traitsOf(run: TraceRecord): Set<string> {
  return new Set([
    ...DIMENSIONS.flatMap(({ name, values }) => values(run, 0).map((value) => `${name} ${value}`)),
    ...Object.entries(run.metadata).map(([key, value]) => `meta.${key} ${value}`),
  ]);
}
