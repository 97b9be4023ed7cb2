import { compare } from "../text/compact.ts";
import type { Listing } from "../search/listing.ts";
import { scoreOf } from "../search/score.ts";
import type { Group } from "./group.ts";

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

/** The tests, by `eval.test_id`, that pass in one experiment and fail in the other. */
export function testChanges(a: Group, b: Group, limit: number): TestChanges {
  const before = resultsOf(a);
  const shared = [...resultsOf(b)].flatMap(([testId, b]) => {
    const a = before.get(testId);
    return a ? { testId, a, b } : [];
  });
  const changes = shared.filter(({ a, b }) => a.passed !== b.passed)
    .sort((x, y) => Number(y.a.passed) - Number(x.a.passed) || compare(x.testId, y.testId));
  const broken = changes.filter(({ a }) => a.passed).length;
  const fixed = changes.length - broken;
  return { shared: shared.length, broken, fixed, changes: changes.slice(0, limit) };
}

function resultsOf({ traces }: Group): Map<string, TestResult> {
  // A session may also hold set-up calls and a judge's call. The longest trace is taken for the run.
  const runs = new Map<string | null, Listing>();
  for (const trace of traces) {
    if (trace.isVerdict || trace.thread === null) continue;
    const longest = runs.get(trace.thread)?.record.facts.spanCount ?? -1;
    if (trace.record.facts.spanCount >= longest) runs.set(trace.thread, trace);
  }
  const results = new Map<string, TestResult>();
  for (const trace of traces) {
    const { testId, passed } = trace.evaluation ?? {};
    if (testId === undefined || passed === undefined || results.has(testId)) continue;
    const run = trace.isVerdict ? runs.get(trace.thread) : trace;
    const [traceId, runId] = [trace.record.traceId, run?.record.traceId ?? null];
    results.set(testId, { passed, score: scoreOf(trace) ?? null, traceId, runId });
  }
  return results;
}
