import { spacedJson } from "../text/format.ts";
import { asRecord, asString, textOf } from "../text/json.ts";
import { textPart } from "../messages/message_parts.ts";
import type { Span } from "../span/span.ts";
import type { Convention } from "./convention.ts";
import { INPUT_VALUE, openInference, OUTPUT_VALUE } from "./open_inference.ts";
import { callArguments, jsonAt, textAt, toNumber } from "./values.ts";

/** Resource attributes. */
export const EXPERIMENT = "experiment";
export const BATCH = "batch_id";

const METHOD = "agent.method";
const REASONING = "llm.reasoning_content";

/** The attributes of a verdict. NOOA has the first four, and `evaluate` adds the rest. */
export const EVAL = {
  test: "eval.test_id",
  passed: "eval.passed",
  score: "eval.score",
  weightedScore: "eval.weighted_score",
  scorer: (name: string, part: "score" | "passed" | "error"): string =>
    `eval.scorer.${name}.${part}`,
  /** When the evaluation began, in milliseconds since the epoch. A case's repeats share it. */
  round: "eval.round",
  expected: "eval.expected",
  /** Marks the spans in which the scorers of `evaluate` run. */
  scoring: "eval.scoring",
  /** In place of the resource's, since one process may evaluate several. */
  experiment: "eval.experiment",
} as const;

/** Where NOOA differs from OpenInference. */
export const nooa: Convention = {
  keys: {},
  // A snapshot of the system prompt is a chain by its kind, but it wraps nothing.
  kind: ({ attributes }) => attributes.has("nooa.system_message") ? "other" : undefined,
  outputMessages(span, context) {
    if (!span.attributes.has(REASONING)) return undefined;
    const messages = openInference.outputMessages?.(span, context);
    const [first = { role: "assistant", parts: [] }, ...rest] = messages ?? [];
    const reasoning = textPart("reasoning", textAt(span.attributes, REASONING));
    return [{ ...first, parts: [...reasoning, ...first.parts] }, ...rest];
  },
};

/** The method that an agent span records a call of. */
export function methodName(span: Span): string | undefined {
  return textAt(span.attributes, METHOD) ?? span.name.match(/^method\.(.+)/)?.[1];
}

/** What a method was asked: its only argument when that is text, else the whole call. */
export function methodQuestion(span: Span): string | undefined {
  const method = methodName(span);
  if (method === undefined) return undefined;
  const call = callArguments(jsonAt(span.attributes, INPUT_VALUE));
  if (!call) return undefined;
  const [only, ...others] = [...call.args, ...Object.values(call.kwargs)];
  if (typeof only === "string" && only.trim() && others.length === 0) return only;
  const named = Object.entries(call.kwargs).map(([key, value]) => `${key}: ${spacedJson(value)}`);
  return `${method}(${[...call.args.map(spacedJson), ...named].join(", ")})`;
}

/** A cell of generated code and what running it gave. */
export interface CodeExecution {
  code: string;
  stdout: string | null;
  stderr: string | null;
  returned: string | null;
}

export function readCodeExecution(span: Span): CodeExecution | null {
  const { attributes } = span;
  if (span.name !== "code_execution" && !attributes.has("code.length")) return null;
  const input = jsonAt(attributes, INPUT_VALUE);
  const code = asString(asRecord(input).code ?? input);
  if (code === undefined) return null;
  const output = jsonAt(attributes, OUTPUT_VALUE);
  const { stdout, stderr, returned_value } = asRecord(output);
  const returned = stdout === undefined && stderr === undefined
    ? returned_value ?? output
    : returned_value;
  return {
    code,
    stdout: asString(stdout) ?? null,
    stderr: asString(stderr) ?? null,
    returned: returned === undefined || returned === null ? null : textOf(returned),
  };
}

/** The verdict of an evaluation run. */
export interface Evaluation {
  passed?: boolean;
  score?: number;
  weightedScore?: number;
  /** Each scorer's name and score, by name. */
  scorers?: [string, number][];
  /** Whether it passed each scorer that says so. Null for a scorer that failed. */
  verdicts?: [string, boolean | null][];
  testId?: string;
  round?: number;
}

export function readEvaluation({ attributes, resource }: Span): Evaluation | undefined {
  const isJudged = attributes.has(EVAL.passed) || attributes.has(EVAL.score) ||
    attributes.has(EVAL.weightedScore) || attributes.has(EVAL.round);
  if (!isJudged) return undefined;
  const evaluation: Evaluation = {};
  for (const key of [...attributes.keys("eval.")].filter((key) => key.startsWith("eval.")).sort()) {
    const [, scorer, part] = /^eval\.scorer\.(.+)\.(score|passed|error)$/s.exec(key) ?? [];
    const value = key === EVAL.expected ? undefined : attributes.get(key);
    if (part === "error" && value) (evaluation.verdicts ??= []).push([scorer, null]);
    if (typeof value === "boolean") {
      if (key === EVAL.passed) evaluation.passed = value;
      else if (part === "passed") (evaluation.verdicts ??= []).push([scorer, value]);
    }
    const score = toNumber(value);
    if (score === null) continue;
    if (part === "score") (evaluation.scorers ??= []).push([scorer, score]);
    else if (key === EVAL.score) evaluation.score = score;
    else if (key === EVAL.weightedScore) evaluation.weightedScore = score;
    else if (key === EVAL.round) evaluation.round = score;
  }
  const testId = textAt(attributes, EVAL.test) ?? textAt(resource.attributes, EVAL.test);
  return testId === undefined ? evaluation : { ...evaluation, testId };
}
