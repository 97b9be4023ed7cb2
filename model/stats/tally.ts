import type { TraceRecord } from "../trace/summary.ts";
import type { GroupTotals } from "./groups.ts";
import type { Period } from "./period.ts";

/** Adds up the runs that match a search. It is given each run once, in no particular order. */
export interface Tally {
  /** It is given only the runs that began in this period. */
  readonly period: Period;
  readonly readsDetails: boolean;
  /** The record is valid only during the call. */
  add(record: TraceRecord): void;

  /**
   * The lists of a rollup that `merge` can take in place of a page's rows, if all those rows match.
   */
  readonly rollupNames?: readonly string[];
  /** Whether the runs that began between these times may be merged as one. The default is true. */
  takesRollup?(firstMs: number, lastMs: number): boolean;
  merge?(firstMs: number, lists: (readonly GroupTotals[])[]): void;
}
