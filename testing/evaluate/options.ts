// deno-lint-ignore-file no-explicit-any
import type { TracerProvider } from "@opentelemetry/api";
import type { Case } from "../../model/datasets/case.ts";
import { LIMITS } from "../../model/text/compact.ts";
import { checkOptionNames } from "../../tracing/options.ts";
import type { EvaluationResult } from "./result.ts";

/** What a scorer gives. `null` says that it does not apply to the case. */
export type ScorerResult = number | boolean | null | { score: number | boolean | null };

/** Judges what the task gave for a case. Those of the `autoevals` package are scorers. */
export type Scorer<Input = any, Output = any, Expected = any> = (
  judged: Case<Input, Expected> & { id: string; output: Output; expected: Expected },
) => ScorerResult | PromiseLike<ScorerResult>;

/** What {@link evaluate} runs, and what it compares that with. */
export interface EvaluateOptions<Input = any, Output = any, Expected = any> {
  /** The experiment that the viewer lists the runs under. */
  name: string;
  /** A JSON Lines or CSV file, or the cases themselves. */
  data: string | URL | Iterable<Case<Input, Expected>> | AsyncIterable<Case<Input, Expected>>;
  /** The code under test. `signal` aborts when `timeoutMs` has passed. */
  task(
    item: Case<Input, Expected> & { id: string },
    attempt: { repeat: number; signal: AbortSignal },
  ): Output | PromiseLike<Output>;
  /** By name. In a list, each function's own name is taken. */
  scorers:
    | Record<string, Scorer<Input, NoInfer<Output>, Expected>>
    | readonly Scorer<Input, NoInfer<Output>, Expected>[];
  /** An earlier result, the `.json` file that one was saved in, or an experiment on the server. */
  baseline?: Pick<EvaluationResult, "name" | "cases"> | string | URL;
  /**
   * What is a regression, beside a scorer that now fails. `"broken"`, the default: a broken case, or
   * a score that is lower than chance explains. `"worse"`: only such a score, or a task that now
   * throws. With `"never"`, nothing rejects.
   */
  failOn?: "broken" | "worse" | "never";
  /** The lowest score that passes, for all scorers or by name. Default: 0.5. */
  threshold?: number | Record<string, number>;
  /** How often each case is run. Default: 1. */
  repeats?: number;
  /** How many cases run at once. Default: 4. */
  concurrency?: number;
  /** How long the task, and each scorer, may take. Default: no limit. */
  timeoutMs?: number;
  /** A JSON file to save the result in, unless it is rejected as a regression. */
  save?: string | URL;
  /** Prints neither the progress bar nor the report. */
  quiet?: boolean;
  /** Default: that of `enableTracing()` or the global one, else the latest of `configure()`. */
  tracerProvider?: TracerProvider;
}

/** A scorer with its name, and the lowest score that passes. */
export interface NamedScorer {
  name: string;
  run: Scorer;
  threshold: number;
}

const OPTION_NAMES: Record<keyof EvaluateOptions, true> = {
  name: true,
  data: true,
  task: true,
  scorers: true,
  baseline: true,
  failOn: true,
  threshold: true,
  repeats: true,
  concurrency: true,
  timeoutMs: true,
  save: true,
  quiet: true,
  tracerProvider: true,
};
/** What to write in place of the names that other libraries have. */
const OPTION_HINTS = {
  scores: "scorers",
  evaluators: "scorers",
  dataset: "data",
  cases: "data",
  experiment: "name",
  experimentName: "name",
  trialCount: "repeats",
  repetitions: "repeats",
  maxConcurrency: "concurrency",
  timeout: "timeoutMs",
};
const DEFAULT_THRESHOLD = 0.5;

export function refuse(cause: string): never {
  throw new TypeError(`Cannot evaluate: ${cause}`);
}

/** Throws for an unknown or invalid option, before any model is paid for. */
export function checkOptions(options: EvaluateOptions): void {
  checkOptionNames("evaluate()", options, Object.keys(OPTION_NAMES), OPTION_HINTS);
  const { name, task, failOn, save } = options;
  if (typeof name !== "string" || name.trim() === "") {
    refuse('name must be a text, such as "prompt-v2"');
  }
  if (typeof task !== "function") refuse("task must be a function, as in ({ input }) => …");
  if (failOn !== undefined && !["broken", "worse", "never"].includes(failOn)) {
    refuse('failOn must be "broken", "worse" or "never"');
  }
  if (save !== undefined && !/\.json$/i.test(String(save))) refuse("save must name a .json file");
  for (const option of ["repeats", "concurrency", "timeoutMs"] as const) {
    const value = options[option];
    if (value === undefined || (Number.isInteger(value) && value > 0 && value < 2 ** 31)) continue;
    refuse(`${option} must be a whole number above 0, not ${value}`);
  }
}

export function scorersOf(
  { scorers, threshold = DEFAULT_THRESHOLD }: EvaluateOptions,
): NamedScorer[] {
  if (typeof scorers !== "object" || scorers === null) {
    refuse("scorers must be functions by name, as in { exact: ({ output, expected }) => … }");
  }
  const entries: [string, Scorer][] = Array.isArray(scorers)
    ? scorers.map((scorer) => [scorer?.name, scorer])
    : Object.entries(scorers);
  const names = entries.map(([name]) => name);
  if (names.length > LIMITS.scorers) {
    refuse(`there may be ${LIMITS.scorers} scorers, not ${names.length}`);
  }
  const thresholds = new Map(typeof threshold === "object" ? Object.entries(threshold) : []);
  for (const name of thresholds.keys()) {
    if (!names.includes(name)) refuse(`there is a threshold for "${name}", but no such scorer`);
  }
  return entries.map(([name, run], at) => {
    if (typeof run !== "function") refuse(`the scorer ${name ?? at + 1} is not a function`);
    if (!name || names.indexOf(name) !== at) {
      refuse("each scorer needs a name of its own, as in { exact: ({ output, expected }) => … }");
    }
    const lowest = typeof threshold === "object"
      ? thresholds.get(name) ?? DEFAULT_THRESHOLD
      : threshold;
    if (!Number.isFinite(lowest)) refuse(`the threshold of "${name}" must be a number`);
    return { name, run, threshold: lowest };
  });
}
