import type { TraceRecord } from "../trace/summary.ts";
import type { GroupTotals } from "./groups.ts";
import type { Period } from "./period.ts";

/** Is shown each run of a search once, in no order. */
export interface Tally {
  /** Only runs that began in it are shown. */
  readonly period: Period;
  readonly readsDetails: boolean;
  /** The record is valid only during the call. */
  add(record: TraceRecord): void;

  /** Where a search takes a whole page of runs, these lists of its rollup may stand for them. */
  readonly rollupNames?: readonly string[];
  /** Whether runs that began between these times need not be told apart. By default, yes. */
  takesRollup?(firstMs: number, lastMs: number): boolean;
  merge?(firstMs: number, lists: (readonly GroupTotals[])[]): void;
}
