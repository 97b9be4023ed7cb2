// An experiment's results in the shapes that NOOA's explorer reads.
import { type JsonRecord, textOf } from "../../model/text/json.ts";
import { storedId } from "../../model/trace/outline.ts";
import { type Context, HttpError } from "../http/route.ts";
import type { StoredTrace } from "../store/store.ts";

const EVAL = "eval.";
/** Where NOOA files the runs that name no experiment. */
const NO_EXPERIMENT = "default";

/** The `eval.*` attributes, without that prefix, of each judged session of `[experiment]`. */
export async function readTests({ params, state: { store } }: Context): Promise<JsonRecord[]> {
  const experiment = storedId(params.experiment);
  const tests = new Map<string, JsonRecord>();
  const test = (record: StoredTrace): boolean =>
    record.evaluation !== null && (record.experiment ?? NO_EXPERIMENT) === experiment;
  for (const record of await store.listRecords({ test, limit: Infinity })) {
    const session = record.sessions[0] ?? record.traceId;
    if (tests.has(session)) continue;
    const judged = (await store.readSpans(record)).find(({ spanId }) =>
      spanId === record.evaluationSpanId
    );
    if (judged === undefined) continue;
    const span = await judged.readWhole();
    const fields = Object.fromEntries(
      [span.resource.attributes, span.attributes].flatMap((all) =>
        [...all.keys()].filter((key) => key.startsWith(EVAL))
          .map((key) => [key.slice(EVAL.length), all.get(key)])
      ),
    );
    tests.set(session, {
      test_id: session,
      display_name: fields.test_name ?? fields.test_id ?? session,
      passed: null,
      duration_ms: record.durationMs,
      ...fields,
      session_id: session,
    });
  }
  if (tests.size === 0) {
    throw new HttpError(404, `The experiment ${experiment} has no evaluations.`);
  }
  return [...tests.values()];
}

export function summarizeTests(tests: JsonRecord[]): JsonRecord {
  const by = (field: string): JsonRecord => {
    const groups = Map.groupBy(tests, (test) => textOf(test[field] ?? "unknown"));
    return Object.fromEntries(groups.entries().map(([name, some]) => [name, tally(some)]));
  };
  return { overall: tally(tests), by_model: by("model"), by_test_type: by("test_name") };
}

function tally(tests: JsonRecord[]): JsonRecord {
  const passed = tests.filter((test) => test.passed === true).length;
  const scores = tests.map((test) => test.score ?? test.weighted_score)
    .filter((score): score is number => Number.isFinite(score));
  return {
    total: tests.length,
    passed,
    failed: tests.length - passed,
    success_rate: passed / tests.length,
    // The explorer formats this as a number, so it cannot be null.
    avg_score: scores.reduce((sum, score) => sum + score, 0) / (scores.length || 1),
  };
}
