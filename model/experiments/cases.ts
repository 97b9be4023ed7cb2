// Lists the cases of one or two experiments by `eval.test_id`, each with its latest result.
import { OVERALL_SCORE, PASSED_SCORE } from "../scores/score.ts";
import { isOverall } from "../scores/span_scores.ts";
import type { Listing } from "../search/listing.ts";
import { compare } from "../text/compact.ts";
import {
  type Attempt,
  type CaseChange,
  type CaseOutcome,
  changeOf,
  hasPassed,
  outcomeOf,
  type PairedDifference,
  PairedDifferences,
} from "./attempts.ts";
import { newestFirst, type Started, startOf, TopN } from "./top_n.ts";
import type { Reader } from "./read_experiments.ts";
import { PartitionedMap } from "./partitioned_map.ts";

const CASES_IN_A_PASS = 50_000;
/** The order of the table. With one experiment, the cases that did not pass come first. */
const RANKS: readonly (CaseChange | null)[] = [
  "broken",
  "unscored",
  "fixed",
  "changed",
  "same",
  null,
];

/** A case in one experiment. */
export interface CaseSide extends CaseOutcome {
  /**
   * The trace with the verdict, and the run that it judged. Among repeats, a failed one is
   * preferred.
   */
  traceId: string;
  runId: string | null;
}

export interface CaseRow {
  id: string;
  /** Null unless two experiments have the case. */
  change: CaseChange | null;
  /** One for each experiment. */
  sides: (CaseSide | null)[];
}

export interface CaseTable {
  rows: CaseRow[];
  /** How many cases there are on all pages, and how many of them both experiments have. */
  total: number;
  shared: number;
  changes: Record<CaseChange, number>;
  differences: PairedDifference[];
  /** The difference in the share of attempts that passed. */
  passDifference: PairedDifference | null;
  /** Where the next page begins. */
  next: CasePlace | null;
}

export interface CasePlace {
  rank: number;
  id: string;
}

interface Judged extends Started, Attempt {
  /** The session of the run that was judged, or undefined if the trace is that run. */
  session: string | null | undefined;
}

/** The attempts of the latest evaluation of a case. `round` is when that began. */
interface Latest {
  round: number;
  attempts: Judged[];
}

interface Ranked extends CasePlace {
  change: CaseChange | null;
  sides: ({ outcome: CaseOutcome; shown: Judged } | undefined)[];
}

type JudgedRun = Started & { spanCount: number };

const byNumbers = new Intl.Collator("en", { numeric: true }).compare;

function inOrder(a: CasePlace, b: CasePlace): number {
  return a.rank - b.rank || byNumbers(a.id, b.id) || compare(a.id, b.id);
}

export class CaseReader implements Reader {
  readonly #cases = new PartitionedMap<{ id: string; sides: (Latest | undefined)[] }>(
    CASES_IN_A_PASS,
  );
  readonly #changes = { broken: 0, unscored: 0, fixed: 0, changed: 0, same: 0 };
  readonly #differences = new PairedDifferences();
  readonly #page: TopN<Ranked>;
  #total = 0;
  #left = 0;
  /** For each side, the runs of the sessions on the page. One last pass looks for them. */
  #runs: Map<string | null | undefined, JudgedRun | null>[] | undefined;
  isDone = false;

  constructor(
    private readonly sideCount: number,
    limit: number,
    private readonly after?: CasePlace,
  ) {
    this.#page = new TopN<Ranked>(limit, inOrder);
  }

  get readsThreads(): boolean {
    return this.#runs !== undefined;
  }

  add(trace: Listing, side: number): void {
    if (this.#runs) return this.#addRun(trace, this.#runs[side]);
    const { testId: id, round, passed = null, verdicts = [] } = trace.evaluation ?? {};
    if (id === undefined || trace.status === "running") return;
    const sides = this.#cases.get(id, () => ({ id, sides: Array(this.sideCount).fill(undefined) }))
      ?.sides;
    const { startMs, traceId, isVerdict } = trace;
    const began = round ?? startMs;
    if (!sides || began < (sides[side]?.round ?? -Infinity)) return;
    if (began !== sides[side]?.round) sides[side] = { round: began, attempts: [] };
    sides[side].attempts.push({
      startMs,
      traceId,
      session: isVerdict ? trace.thread : undefined,
      hasFailed: !isVerdict && passed !== true && trace.status === "failed",
      passed,
      scores: trace.scores.flatMap(([name, value]) =>
        value === null || (name === PASSED_SCORE && isOverall(name, trace.evaluation))
          ? []
          : [[name, value] as const]
      ),
      verdicts,
    });
  }

  /** A session may also hold set-up calls and a judge's call. Its longest trace is taken for the run. */
  #addRun(trace: Listing, runs: Map<unknown, JudgedRun | null>): void {
    const known = runs.get(trace.thread);
    if (known === undefined || trace.isVerdict) return;
    const { spanCount } = trace;
    if (known && (spanCount - known.spanCount || newestFirst(trace, known)) < 0) return;
    runs.set(trace.thread, { ...startOf(trace), spanCount });
  }

  endPass(): void {
    for (const { id, sides } of this.#cases.drain()) this.#addCase(id, sides);
    if (!this.#cases.isDone) return;
    const hasLooked = this.#runs !== undefined;
    this.#runs ??= Array.from({ length: this.sideCount }, (_, side) => {
      const sessions = this.#page.items.flatMap(({ sides }) => sides[side]?.shown.session ?? []);
      return new Map(sessions.map((session) => [session, null]));
    });
    this.isDone = hasLooked || this.#runs.every(({ size }) => size === 0);
  }

  #addCase(id: string, latest: (Latest | undefined)[]): void {
    const sides = latest.map((side) => {
      const attempts = side?.attempts
        .sort((a, b) => Number(a.passed === true) - Number(b.passed === true) || newestFirst(b, a));
      return attempts && { outcome: outcomeOf(attempts), shown: attempts[0] };
    });
    const [a, b] = sides.map((side) => side?.outcome);
    const change = a && b ? changeOf(a, b) : null;
    if (change) {
      this.#changes[change]++;
      this.#differences.add(a!, b!);
    }
    this.#total++;
    const rank = this.sideCount > 1 ? RANKS.indexOf(change) : Number(hasPassed(a!) === true);
    if (this.after && inOrder({ rank, id }, this.after) <= 0) return;
    this.#left++;
    this.#page.offer({ id, rank, change, sides });
  }

  describe(): CaseTable {
    const { items } = this.#page;
    const rows = items.map(({ id, change, sides }) => ({
      id,
      change,
      sides: sides.map((side, at) => {
        if (!side) return null;
        const { traceId, session } = side.shown;
        const run = session === undefined ? { traceId } : this.#runs![at].get(session);
        return { ...side.outcome, traceId, runId: run?.traceId ?? null };
      }),
    }));
    const last = items.at(-1)!;
    return {
      rows,
      total: this.#total,
      shared: Object.values(this.#changes).reduce((sum, count) => sum + count),
      changes: this.#changes,
      differences: this.#differences.describe(),
      passDifference: this.#differences.describePasses(),
      next: this.#left > items.length ? { rank: last.rank, id: last.id } : null,
    };
  }
}

export interface TestResult extends Pick<CaseSide, "traceId" | "runId"> {
  passed: boolean;
  score: number | null;
}

/** The cases that broke or were fixed, in short. */
export interface TestChanges {
  shared: number;
  broken: number;
  fixed: number;
  /** The broken ones first. */
  changes: { testId: string; a: TestResult; b: TestResult }[];
}

export function testChanges({ rows, shared, changes: { broken, fixed } }: CaseTable): TestChanges {
  const changed = rows.filter(({ change }) => change === "broken" || change === "fixed");
  const changes = changed.map(({ id, sides }) => {
    const [a, b] = (sides as CaseSide[]).map((side) => ({
      passed: hasPassed(side) === true,
      score: side.scores.find(({ name }) => name === OVERALL_SCORE)?.score ?? null,
      traceId: side.traceId,
      runId: side.runId,
    }));
    return { testId: id, a, b };
  });
  return { shared, broken, fixed, changes };
}
