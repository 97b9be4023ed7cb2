// Runs one case once, as one trace. The scores are on its root, so that they can be searched for.
// The scorers run in a span of their own, which the viewer leaves out of the run's cost and time.
import { type Context, context, SpanStatusCode, trace } from "@opentelemetry/api";
import { clearTimeout, setTimeout } from "node:timers";
import { EVAL } from "../../model/conventions/nooa.ts";
import { clip } from "../../model/text/format.ts";
import { ATTR } from "../../tracing/attributes.ts";
import { recordValue } from "../../tracing/calls/value.ts";
import { now } from "../../tracing/clock.ts";
import { SpanRecorder } from "../../tracing/span_recorder.ts";
import type { Scope } from "../../tracing/scope.ts";
import { describeError, guarded } from "../../tracing/warn.ts";
import type { NamedCase } from "./data.ts";
import { asScorer } from "./judge_calls.ts";
import type { EvaluateOptions, NamedScorer } from "./options.ts";
import type { CaseResult } from "./result.ts";

/** The root has the same name in every experiment, so that Compare pairs the roots of two runs. */
const TASK_NAME = "task";

/** What all the attempts of an evaluation share. */
export interface Plan extends Pick<EvaluateOptions, "name" | "task" | "timeoutMs"> {
  scorers: NamedScorer[];
  /** Undefined if tracing is off. */
  scope: Scope | undefined;
  round: number;
}

type Settled<T> = { value: T; error?: undefined } | { value?: undefined; error: string };
type Judgement = NamedScorer & Settled<{ score: number; passed: boolean } | null>;

export async function attempt(plan: Plan, item: NamedCase, repeat: number): Promise<CaseResult> {
  const { id, input, expected } = item;
  const run = startRun(plan, id);
  record(run, "input", input);
  guarded("record a case", () => {
    if (typeof expected === "string") run?.setText(EVAL.expected, expected);
    else if (expected !== undefined) run?.setJson(EVAL.expected, expected);
  });
  const startedAt = performance.now();
  const { value: output, error = null } = await settle(
    run,
    run?.context,
    plan,
    (signal) => plan.task(item, { repeat, signal }),
  );
  const [durationMs, endTime] = [performance.now() - startedAt, now()];
  const judgements = error === null ? await judge(plan, run, { ...item, output }) : [];

  const byName = <T>(pick: (judgement: Judgement) => T | undefined): Record<string, T> =>
    Object.fromEntries(judgements.flatMap((judgement) => {
      const picked = pick(judgement);
      return picked === undefined ? [] : [[judgement.name, picked]];
    }));
  const verdicts = byName(({ value }) => value?.passed);
  const scorerErrors = byName(({ error }) => error);
  const isKnown = Object.keys(verdicts).length > 0 && Object.keys(scorerErrors).length === 0;
  const passed = error !== null || Object.values(verdicts).includes(false)
    ? false
    : isKnown || null;
  run?.set({ [EVAL.passed]: passed ?? undefined });
  for (const { name, value, error } of judgements) {
    run?.set({
      [EVAL.scorer(name, "score")]: value?.score,
      [EVAL.scorer(name, "passed")]: value?.passed,
      [EVAL.scorer(name, "error")]: error !== undefined || undefined,
    });
  }
  const traceId = run?.open ? run.span.spanContext().traceId : null;
  // The root ends when the task did, and is sent only now that it has the scores.
  if (run?.open) run.span.end(endTime);
  run?.end();
  const unscored = Object.fromEntries(plan.scorers.map(({ name }) => [name, null]));
  const scores = { ...unscored, ...byName(({ value }) => value?.score) };
  return {
    id,
    repeat,
    input,
    expected,
    output,
    error,
    scores,
    verdicts,
    scorerErrors,
    passed,
    durationMs,
    traceId,
  };
}

/** Runs the scorers one after another, so that `concurrency` also limits the calls of judges. */
async function judge(
  plan: Plan,
  run: SpanRecorder | undefined,
  judged: NamedCase & { output: unknown },
): Promise<Judgement[]> {
  if (plan.scorers.length === 0) return [];
  const scoring = startEvaluator(run, "scoring");
  const judgements: Judgement[] = [];
  for (const scorer of plan.scorers) {
    const span = startEvaluator(scoring, scorer.name);
    record(span, "input", { output: judged.output, expected: judged.expected });
    const settled = await settle(
      span,
      asScorer(span?.context ?? context.active()),
      plan,
      async () => checked(await scorer.run({ ...judged, expected: judged.expected })),
    );
    span?.end();
    const score = settled.value == null ? null : scoreIn(settled.value);
    const passed = typeof score === "boolean" ? score : Number(score) >= scorer.threshold;
    judgements.push(
      settled.error === undefined
        ? { ...scorer, value: score === null ? null : { score: Number(score), passed } }
        : { ...scorer, error: settled.error },
    );
  }
  record(
    scoring,
    "output",
    Object.fromEntries(
      judgements.map(({ name, value, error }) => [name, error ?? value?.score ?? null]),
    ),
  );
  scoring?.end();
  return judgements;
}

function scoreIn(result: unknown): unknown {
  return typeof result === "object" && result !== null
    ? (result as { score?: unknown }).score
    : result;
}

/**
 * Throws unless a scorer's result is a score. A missing result or `NaN` is a failure and not a
 * zero.
 */
function checked<T>(result: T): T {
  const { error } = Object(result);
  if (error) throw error;
  const score = scoreIn(result);
  if (score === null || typeof score === "boolean" || Number.isFinite(score)) return result;
  const shown = typeof score === "string"
    ? JSON.stringify(clip(score))
    : typeof score === "number"
    ? score
    : typeof score;
  throw new TypeError(`A score must be a number, a boolean, null or { score }, not ${shown}`);
}

/** Each case starts a trace, even when `evaluate` is called inside a span. */
function startRun({ scope, name, round }: Plan, id: string): SpanRecorder | undefined {
  return scope && new SpanRecorder({ ...scope, inWork: true }, TASK_NAME, {
    [ATTR.kind]: "CHAIN",
    [EVAL.experiment]: name,
    [EVAL.test]: id,
    [EVAL.round]: round,
  }, { parent: trace.deleteSpan(context.active()) });
}

function startEvaluator(parent: SpanRecorder | undefined, name: string): SpanRecorder | undefined {
  const attributes = { [ATTR.kind]: "EVALUATOR", [EVAL.scoring]: true };
  return parent && new SpanRecorder(parent.scope, name, attributes, { parent: parent.context });
}

function record(span: SpanRecorder | undefined, side: "input" | "output", value: unknown): void {
  if (span) guarded("record a case", () => recordValue(span, side, value));
}

/** Runs `work` within the time limit, and notes on the span how it went. */
async function settle<T>(
  span: SpanRecorder | undefined,
  inside: Context | undefined,
  { timeoutMs }: Plan,
  work: (signal: AbortSignal) => T | PromiseLike<T>,
): Promise<Settled<T>> {
  const limit = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    const value = await new Promise<T>((resolve, reject) => {
      if (timeoutMs !== undefined) {
        timer = setTimeout(() => {
          const late = new DOMException(`No result within ${timeoutMs} ms`, "TimeoutError");
          reject(late);
          limit.abort(late);
        }, timeoutMs);
      }
      Promise.resolve(context.with(inside ?? context.active(), () => work(limit.signal))).then(
        resolve,
        reject,
      );
    });
    record(span, "output", value);
    span?.span.setStatus({ code: SpanStatusCode.OK });
    return { value };
  } catch (error) {
    span?.fail(error);
    return { error: describeError(error).text };
  } finally {
    clearTimeout(timer);
  }
}
