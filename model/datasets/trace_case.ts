// Makes a case of a trace: what the program was given, and what it answered.
import { callTree } from "../compare/calls.ts";
import { shortenedKeys } from "../conventions/nodestep.ts";
import { EVAL } from "../conventions/nooa.ts";
import { textAt } from "../conventions/values.ts";
import { RerunError } from "../rerun/errors.ts";
import { turnsOf } from "../rerun/recording/turns.ts";
import type { Span } from "../span/span.ts";
import { ValueReader } from "../span/value_reader.ts";
import { asArray, asRecord, isRecord, type JsonRecord } from "../text/json.ts";
import { cutOf } from "../text/shortening.ts";
import type { Outcome } from "../trace/outcome.ts";
import type { TraceRecord } from "../trace/summary.ts";
import type { TracedCase } from "./case.ts";

const ID_DIGITS = 12;
const ROLES = new Map<unknown, string>([
  ["human", "user"],
  ["ai", "assistant"],
  ["system", "system"],
  ["tool", "tool"],
]);

/** The cases of some traces, the newest first. */
export interface FoundCases {
  cases: TracedCase[];
  skipped: { traceId: string; reason: string }[];
  /** There are further traces, past the limit. */
  hasMore: boolean;
}

/**
 * Returns the case, or the reason why there is none. A run without a whole answer has no
 * `expected`.
 */
export async function caseOf(
  { traceId, isVerdict, evaluation, evaluationSpanId }: TraceRecord,
  spans: readonly Span[],
  outcome: Outcome | null,
): Promise<TracedCase | string> {
  if (isVerdict) return "it only judges another run";
  using reader = new ValueReader();
  const calls = await callTree(spans, reader);
  let args: unknown[] | undefined;
  try {
    args = await reader.read(() => turnsOf({ calls }).at(0)?.args);
  } catch (error) {
    if (error instanceof RerunError) return error.message;
    throw error;
  }
  if (!args?.length) return "it has no recorded input, or only resumes another run";
  const spanOf = (id?: string | null): Span | undefined =>
    spans.find(({ spanId }) => spanId === id);
  const expected = await reader.read(() =>
    expectedBy(spanOf(evaluationSpanId)) ??
      (outcome?.kind === "answer" ? wholeAnswer(outcome.text, spanOf(outcome.spanId)!) : undefined)
  );
  return {
    id: evaluation?.testId ?? traceId.slice(-ID_DIGITS),
    input: withPlainMessages(args.length === 1 ? args[0] : args),
    ...expected !== undefined && { expected },
    traceId,
  };
}

/**
 * The expected value that an evaluation recorded. It is preferred, since the run's answer may be
 * wrong.
 */
function expectedBy(span: Span | undefined): string | undefined {
  if (!span || shortenedKeys(span.attributes).includes(EVAL.expected)) return undefined;
  return textAt(span.attributes, EVAL.expected);
}

/**
 * Returns the answer unless it was shortened. A shortened span may have lost only older messages.
 */
function wholeAnswer(answer: string, { attributes }: Span): string | undefined {
  const isCut = shortenedKeys(attributes).length > 0 &&
    (cutOf(answer, true) === "marked" || answer.endsWith("…"));
  return isCut ? undefined : answer;
}

/**
 * Converts recorded LangChain messages to the plain form that LangChain takes as input, without
 * ids.
 */
function withPlainMessages(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withPlainMessages);
  if (!isRecord(value)) return value;
  const role = "id" in value && "content" in value && ROLES.get(value.type);
  if (role) return plainMessage(role, value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, withPlainMessages(item)]),
  );
}

function plainMessage(
  role: string,
  { content, name, tool_call_id, tool_calls }: JsonRecord,
): JsonRecord {
  const calls = asArray(tool_calls).map(asRecord)
    .map(({ id, name, args, arguments: given = args }) => ({ id, name, args: given }));
  return {
    role,
    content: content ?? "",
    ...name ? { name } : {},
    ...tool_call_id ? { tool_call_id } : {},
    ...calls.length > 0 && { tool_calls: calls },
  };
}
