// deno-lint-ignore-file no-explicit-any
import type { TracerProvider } from "@opentelemetry/api";
import { counted } from "../../model/text/format.ts";
import { workScope } from "../../tracing/agents/work.ts";
import { ensureContextManager } from "../../tracing/context/context_manager.ts";
import { flushTraces } from "../../tracing/enable_tracing.ts";
import { ownProviders } from "../../tracing/provider.ts";
import {
  activeScope,
  hasGlobalProvider,
  LIBRARY,
  type Scope,
  shared,
} from "../../tracing/scope.ts";
import { DEFAULT_CAPTURE } from "../../tracing/values/capture.ts";
import { encodeJson } from "../../tracing/values/encode.ts";
import { replaceFile } from "../replace_file.ts";
import { wrapFetch } from "../wrap_fetch.ts";
import { attempt, type Plan } from "./attempt.ts";
import { compareWith, readBaseline } from "./baseline.ts";
import { type NamedCase, pathOf, readCases } from "./data.ts";
import { checkOptions, type EvaluateOptions, scorersOf } from "./options.ts";
import { drawProgress, regressionText, reportOf } from "./report.ts";
import {
  type CaseResult,
  type EvaluationResult,
  meanOf,
  outcomesOf,
  RegressionError,
} from "./result.ts";

const DEFAULT_CONCURRENCY = 4;

let lastRound = 0;

/**
 * Runs `task` on each case, scores what it gives, and traces both. It needs no server. A task or a
 * scorer that throws is reported in its case, and left out of the means.
 *
 * @throws {RegressionError} when the result is worse than its `baseline`.
 * @throws {DatasetError} when the file of cases cannot be read.
 *
 * @example
 * ```ts
 * const { scores } = await evaluate({
 *   name: "prompt-v2",
 *   data: "cases.jsonl",
 *   task: ({ input }) => agent.answer(input),
 *   scorers: { exact: ({ output, expected }) => output === expected },
 *   baseline: "prompt-v1",
 * });
 * ```
 */
export async function evaluate<Input = any, Output = any, Expected = any>(
  options: EvaluateOptions<Input, Output, Expected>,
): Promise<EvaluationResult<Input, Output, Expected>> {
  checkOptions(options);
  ensureContextManager();
  wrapFetch();
  const { name, task, timeoutMs, failOn, save, quiet } = options;
  const scorers = scorersOf(options);
  const items = await readCases(options.data);
  const scope = workScope({ tracerProvider: options.tracerProvider ?? configuredProvider() });
  const baseline = await readBaseline(options, () => viewerOf(scope));
  if (baseline && !items.some(({ id }) => baseline.outcomes.has(id))) {
    const size = counted(baseline.outcomes.size, "case");
    throw new Error(
      `Cannot compare with ${baseline.name}: none of its ${size} has the id of one of these.`,
    );
  }

  const round = lastRound = Math.max(Date.now(), lastRound + 1);
  const cases = await runAll({ name, task, timeoutMs, scorers, scope, round }, items, options);
  await flushTraces();

  const outcomes = outcomesOf(cases);
  const viewer = cases.some(({ traceId }) => traceId) ? viewerOf(scope) : undefined;
  const isOnServer = baseline?.name === options.baseline && baseline?.name !== name;
  const sides = new URLSearchParams(
    baseline && isOnServer ? { a: baseline.name, b: name } : { a: name },
  );
  const result: EvaluationResult = {
    name,
    cases,
    scores: Object.fromEntries(
      scorers.map(({ name }) => [name, meanOf(outcomes.values(), name).value]),
    ),
    errors:
      cases.filter(({ error, scorerErrors }) =>
        error !== null || Object.keys(scorerErrors).length > 0
      ).length,
    baseline: baseline && compareWith(baseline, outcomes, failOn),
    url: viewer ? `${viewer}/experiments?${sides}` : null,
  };
  if (!quiet) console.error(reportOf(result, outcomes));
  if (result.baseline?.regressions.length && failOn !== "never") {
    throw new RegressionError(regressionText(result), result);
  }
  if (save) await replaceFile(pathOf(save), toJson(result));
  return result;
}

async function runAll(
  plan: Plan,
  items: readonly NamedCase[],
  { repeats = 1, concurrency = DEFAULT_CONCURRENCY, quiet }: EvaluateOptions,
): Promise<CaseResult[]> {
  const total = items.length * repeats;
  const results: CaseResult[] = Array(total);
  let [next, done] = [0, 0];
  const work = async (): Promise<void> => {
    for (let at; (at = next++) < total;) {
      results[at] = await attempt(plan, items[Math.floor(at / repeats)], at % repeats + 1);
      if (!quiet) drawProgress(plan.name, ++done, total);
    }
  };
  if (!quiet) drawProgress(plan.name, 0, total);
  await Promise.all(Array.from({ length: Math.min(concurrency, total) }, work));
  return results;
}

/**
 * The latest provider of `configure()`. The agent probably uses it, and a case's root must go there
 * too.
 */
function configuredProvider(): TracerProvider | undefined {
  if (activeScope() || hasGlobalProvider()) return undefined;
  return ownProviders()
    .findLast(({ provider, processor }) => provider !== shared.provider && processor.hasDestination)
    ?.provider;
}

function viewerOf(scope: Scope | undefined): string | undefined {
  return ownProviders()
    .find(({ provider }) => provider.getTracer(LIBRARY.name, LIBRARY.version) === scope?.tracer)
    ?.processor.viewerAddress;
}

/** The file is likely to be committed, so its values are masked as those of a trace are. */
function toJson(result: EvaluationResult): string {
  const safe = (value: unknown): unknown =>
    value === undefined ? value : JSON.parse(encodeJson(value, "value", DEFAULT_CAPTURE).text);
  const cases = result.cases.map((item) => ({
    ...item,
    input: safe(item.input),
    expected: safe(item.expected),
    output: safe(item.output),
    error: safe(item.error),
    scorerErrors: safe(item.scorerErrors),
  }));
  return `${JSON.stringify({ ...result, cases }, null, 2)}\n`;
}
