import type { Listing } from "../search/listing.ts";
import { scoreOf } from "../search/score.ts";
import { compare } from "../text/compact.ts";
import { FirstFew, newestFirst, type Started, startOf } from "./first_few.ts";
import type { Reader } from "./read_experiments.ts";
import { Shard } from "./shard.ts";

const CHANGES = 50;
const TESTS_IN_A_PASS = 50_000;

/** The latest verdict on a test in one experiment. */
export interface TestResult {
  passed: boolean;
  score: number | null;
  /** The trace that holds the verdict, and the run that it judged. */
  traceId: string;
  runId: string | null;
}

export interface TestChange {
  testId: string;
  a: TestResult;
  b: TestResult;
}

export interface TestChanges {
  /** How many tests have a verdict in both experiments. */
  shared: number;
  broken: number;
  fixed: number;
  /** The broken ones first. */
  changes: TestChange[];
}

interface Verdict extends Started {
  passed: boolean;
  score: number | null;
  /** The session of the run that was judged, or undefined if the trace is that run. */
  session: string | null | undefined;
}

interface Test {
  testId: string;
  /** The latest verdict in each of the two experiments. */
  verdicts: (Verdict | undefined)[];
}

type JudgedRun = Started & { spanCount: number };

/** Finds the tests, by `eval.test_id`, that pass in one of two experiments and fail in the other. */
export class TestReader implements Reader {
  readonly readsThreads = true;
  readonly #tests = new Shard<Test>(TESTS_IN_A_PASS);
  readonly #counts = { shared: 0, broken: 0, fixed: 0 };
  readonly #changed = new FirstFew<Test>(
    CHANGES,
    (x, y) =>
      Number(y.verdicts[0]!.passed) - Number(x.verdicts[0]!.passed) || compare(x.testId, y.testId),
  );
  /** For each side, the runs of the sessions in `#changed`. One last pass looks for them. */
  #runs: Map<string | null | undefined, JudgedRun | null>[] | undefined;
  isDone = false;

  add(trace: Listing, side: number): void {
    if (this.#runs) return this.#addRun(trace, this.#runs[side]);
    const { testId, passed } = trace.evaluation ?? {};
    if (testId === undefined || passed === undefined) return;
    const verdicts = this.#tests.get(testId, () => ({ testId, verdicts: [undefined, undefined] }))
      ?.verdicts;
    if (!verdicts || (verdicts[side] && newestFirst(verdicts[side], trace) < 0)) return;
    const { startMs, traceId } = trace;
    const session = trace.isVerdict ? trace.thread : undefined;
    verdicts[side] = { startMs, traceId, passed, score: scoreOf(trace) ?? null, session };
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
    for (const test of this.#tests.drain()) {
      const [a, b] = test.verdicts;
      if (!a || !b) continue;
      this.#counts.shared++;
      if (a.passed === b.passed) continue;
      this.#counts[a.passed ? "broken" : "fixed"]++;
      this.#changed.offer(test);
    }
    if (!this.#tests.isDone) return;
    const hasLooked = this.#runs !== undefined;
    this.#runs ??= [0, 1].map((side) => {
      const sessions = this.#changed.items.flatMap(({ verdicts }) => verdicts[side]!.session ?? []);
      return new Map(sessions.map((session) => [session, null]));
    });
    this.isDone = hasLooked || this.#runs.every(({ size }) => size === 0);
  }

  describe(): TestChanges {
    const changes = this.#changed.items.map(({ testId, verdicts }) => {
      const [a, b] = (verdicts as Verdict[]).map(({ passed, score, traceId, session }, side) => {
        const run = session === undefined ? { traceId } : this.#runs![side].get(session);
        return { passed, score, traceId, runId: run?.traceId ?? null };
      });
      return { testId, a, b };
    });
    return { ...this.#counts, changes };
  }
}
