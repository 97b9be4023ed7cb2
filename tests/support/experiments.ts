import { toAttributes } from "../../bench/traffic.ts";
import { jsonSpan, toRequest } from "./spans.ts";

export interface RunSketch {
  /** Numbers the trace, its session and its test. */
  id: number;
  experiment: string;
  test?: string;
  ms?: number;
  tokens?: number;
  model?: string;
  error?: string;
  /** Adds NOOA's verdict, which passes from 0.5 on. */
  score?: number;
}

export const VERDICT_OFFSET = 1_000_000;

/** The requests of an agent run with one model call, and of its verdict in a trace of its own. */
function runRequests(sketch: RunSketch): object[] {
  const { id, experiment, ms = 1000, tokens = 100, model = "gpt-4o-mini", error, score } = sketch;
  const start = id * 60_000;
  const resource = { experiment, "session.id": `session-${id}` };
  const root = jsonSpan(id, 1, {
    start,
    name: "answer",
    values: { "openinference.span.kind": "AGENT", "input.value": `Question ${id}` },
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
  const run = toRequest([root, call], resource);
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
  return [run, toRequest([verdict], { ...resource, "eval.test_id": sketch.test ?? `test-${id}` })];
}

/** All the runs as one request. */
export function runsRequest(sketches: RunSketch[]): object {
  const requests = sketches.flatMap(runRequests) as { resourceSpans: object[] }[];
  return { resourceSpans: requests.flatMap(({ resourceSpans }) => resourceSpans) };
}
