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
const EVAL_TEST = "eval.test_id";
const EVAL_PASSED = "eval.passed";
const EVAL_SCORE = "eval.score";
const EVAL_WEIGHTED_SCORE = "eval.weighted_score";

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
  testId?: string;
}

export function readEvaluation({ attributes, resource }: Span): Evaluation | undefined {
  const isJudged = attributes.has(EVAL_PASSED) || attributes.has(EVAL_SCORE) ||
    attributes.has(EVAL_WEIGHTED_SCORE);
  if (!isJudged) return undefined;
  const evaluation: Evaluation = {};
  for (const key of [...attributes.keys("eval.")].filter((key) => key.startsWith("eval.")).sort()) {
    const value = attributes.get(key);
    if (key === EVAL_PASSED && typeof value === "boolean") evaluation.passed = value;
    const score = toNumber(value);
    if (score === null) continue;
    const scorer = key.match(/^eval\.scorer\.(.+)\.score$/)?.[1];
    if (scorer) (evaluation.scorers ??= []).push([scorer, score]);
    else if (key === EVAL_SCORE) evaluation.score = score;
    else if (key === EVAL_WEIGHTED_SCORE) evaluation.weightedScore = score;
  }
  const testId = textAt(attributes, EVAL_TEST) ?? textAt(resource.attributes, EVAL_TEST);
  return testId === undefined ? evaluation : { ...evaluation, testId };
}
