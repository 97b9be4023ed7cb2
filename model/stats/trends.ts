import { joinSearch, nameTerm } from "../search/terms.ts";
import { compare } from "../text/compact.ts";
import { totalTokens } from "../trace/spend.ts";
import { startMsOf, type TraceRecord } from "../trace/summary.ts";
import { type Dimension, findDimension } from "./dimensions.ts";
import { caveatsOf, figuresOf } from "./figures.ts";
import {
  Breakdown,
  Group,
  type GroupTotals,
  MAX_SCORE_NAMES,
  RunFacts,
  ScoreNames,
} from "./groups.ts";
import { type Bars, isoOrNull, type Period, searchIn } from "./period.ts";
import { ALL_RUNS } from "./rollup.ts";
import type { Tally } from "./tally.ts";
import type { ErrorCause, GroupOrder, Stats, StatsGroup } from "./views.ts";

const ERROR = findDimension("error")!;
const MAX_CAUSES = 50;

const ORDER_VALUES: Record<GroupOrder, (group: Group) => number | null> = {
  count: ({ count }) => count,
  errors: ({ errors }) => errors,
  p50: ({ timings }) => timings.percentiles().p50Ms,
  p95: ({ timings }) => timings.percentiles().p95Ms,
  time: ({ timings }) => timings.totalMs,
  tokens: totalTokens,
  cost: ({ cost }) => cost,
};

/** The runs of one period. */
interface PeriodTotals {
  bars: Group[];
  causes: Breakdown;
  groups: Breakdown | undefined;
}

/** Adds up the runs of a period bar by bar, and those of the period before it. */
export class Trends implements Tally {
  readonly period: Period;
  readonly readsDetails: boolean;
  readonly rollupNames: readonly string[];
  readonly #scoreNames = new ScoreNames();
  readonly #run = new RunFacts();
  readonly #current: PeriodTotals;
  readonly #previous: PeriodTotals;

  constructor(
    private readonly shown: Period,
    private readonly before: Period | null,
    private readonly bars: Bars,
    private readonly by: Dimension | undefined,
    private readonly now: number,
  ) {
    const newTotals = (length: number): PeriodTotals => ({
      bars: Array.from({ length }, () => new Group(this.#scoreNames)),
      causes: new Breakdown(ERROR, this.#scoreNames, true),
      groups: by && new Breakdown(by, this.#scoreNames),
    });
    [this.#current, this.#previous] = [newTotals(bars.count), newTotals(1)];
    this.period = { fromMs: (before ?? shown).fromMs, toMs: shown.toMs };
    this.readsDetails = by?.readsDetails ?? false;
    this.rollupNames = [ALL_RUNS, ERROR.name, ...by ? [by.name] : []];
  }

  add(record: TraceRecord): void {
    const run = this.#run.of(record, startMsOf(record));
    const bar = this.#barOf(run.startMs);
    const { bars, causes, groups } = bar < 0 ? this.#previous : this.#current;
    bars[Math.max(bar, 0)].addRun(run);
    causes.add(record, run, this.now);
    groups?.add(record, run, this.now);
  }

  takesRollup(firstMs: number, lastMs: number): boolean {
    return this.#barOf(firstMs) === this.#barOf(lastMs);
  }

  merge(firstMs: number, [[all], errors, values]: (readonly GroupTotals[])[]): void {
    const bar = this.#barOf(firstMs);
    const { bars, causes, groups } = bar < 0 ? this.#previous : this.#current;
    bars[Math.max(bar, 0)].merge(all);
    causes.merge(errors);
    groups?.merge(values);
  }

  /** All the runs of the period as one group. */
  total(): Group {
    const total = new Group(this.#scoreNames);
    for (const bar of this.#current.bars) total.merge(bar.totals(null));
    return total;
  }

  /** Whether a period covers at least half of the bars. */
  fills({ fromMs, toMs }: Period): boolean {
    return this.bars.indexOf(toMs) - this.bars.indexOf(fromMs) + 1 >= this.bars.count / 2;
  }

  /**
   * `q` is the search without its times. Set `hidesPrevious` if the previous period was not fully
   * read.
   */
  describe(
    q: string,
    { order, limit, hidesPrevious }: { order: GroupOrder; limit: number; hidesPrevious: boolean },
  ): Stats {
    const { shown, before, bars, by } = this;
    const { causes, groups } = this.#current;
    const [earlier] = this.#previous.bars;
    const other = earlier.count > 0 && !hidesPrevious ? this.#previous : undefined;
    const total = { ...figuresOf(this.total()), q: searchIn(q, shown) };
    const previous = other ? { ...figuresOf(earlier), q: searchIn(q, before!) } : null;
    const failedQ = joinSearch("status:failed", total.q);
    const whole = { ...total, key: null, runs: total.count, errorsQ: failedQ, previous };
    const ungrouped = total.count > 0 ? [whole] : [];
    return {
      kind: "stats",
      from: isoOrNull(shown.fromMs),
      to: isoOrNull(shown.toMs),
      by: by?.name ?? null,
      counts: by?.calls ? "calls" : "runs",
      total,
      previous,
      stepMs: bars.stepMs,
      series: this.#current.bars.map((bar, index) => ({
        start: isoOrNull(bars.startOf(index))!,
        ...figuresOf(bar),
        q: searchIn(q, bars.periodOf(index)),
      })),
      groups: groups ? describeGroups(groups, other?.groups, total.q, order, limit) : ungrouped,
      groupCount: groups?.groups.size ?? ungrouped.length,
      causes: describeCauses(causes, other?.causes, total.q),
      causeCount: causes.groups.size,
      caveats: [
        ...groups ? caveatsOf(groups) : [],
        ...caveatsOf(causes),
        ...other?.groups?.cutRuns
          ? ["The summaries of the period before are not whole, so no group is compared with it."]
          : [],
        ...this.#scoreNames.isCut ? [`Only ${MAX_SCORE_NAMES} names of scores are listed.`] : [],
      ],
    };
  }

  /** Returns the index of a run's bar, or -1 if the run is in the previous period. */
  #barOf(startMs: number): number {
    return startMs < this.shown.fromMs ? -1 : this.bars.indexOf(startMs);
  }
}

function describeGroups(
  { dimension, groups, cutRuns }: Breakdown,
  before: Breakdown | undefined,
  q: string,
  order: GroupOrder,
  limit: number,
): StatsGroup[] {
  const earlier = cutRuns === 0 && before?.cutRuns === 0 ? before.groups : undefined;
  return Array.from(groups, ([key, group]) => ({ key, group, value: ORDER_VALUES[order](group) }))
    .sort((a, b) =>
      (b.value ?? -1) - (a.value ?? -1) || b.group.count - a.group.count ||
      compare(a.key ?? "\uffff", b.key ?? "\uffff")
    )
    .slice(0, limit).map(({ key, group }) => {
      const term = dimension.term(key);
      const failures = dimension.calls
        ? key === null ? null : nameTerm(`${dimension.name}.failed`, key)
        : term && `status:failed ${term}`;
      return {
        key,
        ...figuresOf(group),
        runs: group.runs,
        q: term && joinSearch(term, q),
        errorsQ: failures && joinSearch(failures, q),
        previous: earlier?.has(key) ? figuresOf(earlier.get(key)!) : null,
      };
    });
}

function describeCauses(
  { groups }: Breakdown,
  before: Breakdown | undefined,
  q: string,
): ErrorCause[] {
  return Array.from(groups, ([cause, group]) => {
    const previousCount = before?.groups.get(cause)?.count ?? (before?.isFull === false ? 0 : null);
    return { cause: cause!, group, previousCount, isNew: previousCount === 0 };
  }).sort((a, b) =>
    Number(b.isNew) - Number(a.isNew) || b.group.count - a.group.count || compare(a.cause, b.cause)
  ).slice(0, MAX_CAUSES).map(({ group, ...cause }) => ({
    ...cause,
    count: group.count,
    failed: group.errors,
    first: isoOrNull(group.firstMs)!,
    last: isoOrNull(group.lastMs)!,
    q: joinSearch(ERROR.term(cause.cause), q),
  }));
}
