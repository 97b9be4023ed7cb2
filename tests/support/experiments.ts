import { toAttributes } from "../../bench/traffic.ts";
import { jsonSpan, toRequest } from "./spans.ts";

export interface RunOptions {
  /** The number of the trace, of its session, and by default of its test. */
  id: number;
  experiment: string;
  test?: string;
  ms?: number;
  tokens?: number;
  model?: string;
  error?: string;
  /** Makes it a graph run in this thread. Such a run may pause, resume a paused run, or both. */
  thread?: string;
  pauses?: boolean;
  resumes?: boolean;
  /** Adds a model call that the provider turned down with 429. */
  refused?: boolean;
  /** Adds NOOA's verdict, which passes from 0.5 on. */
  score?: number;
}

/** A verdict's trace has the number of its run plus this. */
export const VERDICT_OFFSET = 1_000_000;

function graphRun({ id, thread, pauses, resumes, error }: RunOptions) {
  const values = {
    "nodestep.thread_id": thread!,
    "nodestep.status": error ? "failed" : pauses ? "paused" : "completed",
    ...resumes
      ? { "nodestep.resuming": true, "nodestep.resume": '"yes"' }
      : { "nodestep.input": `Question ${id}` },
  };
  return { name: "nodestep.graph agent", values };
}

/** The requests of an agent run with one model call, and of its verdict in a trace of its own. */
function runRequests(options: RunOptions): object[] {
  const { id, experiment, ms = 1000, tokens = 100, model = "gpt-4o-mini", error, score } = options;
  const start = id * 60_000;
  const resource = { experiment, "session.id": `session-${id}` };
  const root = jsonSpan(id, 1, {
    start,
    ...options.thread ? graphRun(options) : {
      name: "answer",
      values: { "openinference.span.kind": "AGENT", "input.value": `Question ${id}` },
    },
    status: error ? { code: 2, message: error } : {},
  });
  root.endTimeUnixNano = String(BigInt(root.startTimeUnixNano) + BigInt(Math.round(ms * 1e6)));
  const call = jsonSpan(id, 2, {
    start,
    parent: 1,
    values: {
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": model,
      "gen_ai.usage.input_tokens": tokens,
      "gen_ai.usage.output_tokens": 10,
    },
  });
  const refusal = jsonSpan(id, 3, {
    start,
    parent: 1,
    values: { "gen_ai.operation.name": "chat", "gen_ai.request.model": model, "error.type": "429" },
    status: { code: 2, message: "429 Too Many Requests" },
  });
  const run = toRequest(options.refused ? [root, refusal, call] : [root, call], resource);
  if (score === undefined) return [run];
  const scores = ["eval.score", "eval.scorer.judge.score"];
  const verdict = jsonSpan(VERDICT_OFFSET + id, 1, {
    start: start + 50_000,
    name: "eval",
    attributes: [
      ...toAttributes({ "eval.passed": score >= 0.5 }),
      ...scores.map((key) => ({ key, value: { doubleValue: score } })),
    ],
  });
  return [run, toRequest([verdict], { ...resource, "eval.test_id": options.test ?? `test-${id}` })];
}

/** All the runs as one request. */
export function runsRequest(runs: RunOptions[]): object {
  const requests = runs.flatMap(runRequests) as { resourceSpans: object[] }[];
  return { resourceSpans: requests.flatMap(({ resourceSpans }) => resourceSpans) };
}
