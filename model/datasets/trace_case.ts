// Makes a case of a trace: what the program was given, and what it answered.
import { callTree } from "../compare/calls.ts";
import { shortenedKeys } from "../conventions/nodestep.ts";
import { RerunError } from "../rerun/errors.ts";
import { turnsOf } from "../rerun/turns.ts";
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

/** Gives the reason if the trace makes no case. A run without a whole answer expects nothing. */
export async function caseOf(
  { traceId, isVerdict, evaluation }: TraceRecord,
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
  const answer = outcome?.kind === "answer" ? outcome : undefined;
  const speaker = spans.find(({ spanId }) => spanId === answer?.spanId);
  const isWhole = speaker && !await reader.read(() => isShortened(answer!.text, speaker));
  return {
    id: evaluation?.testId ?? traceId.slice(-ID_DIGITS),
    input: withPlainMessages(args.length === 1 ? args[0] : args),
    ...isWhole && { expected: answer!.text },
    traceId,
  };
}

/** A long history may be cut and leave the answer whole, so the answer itself has to show the cut. */
function isShortened(answer: string, { attributes }: Span): boolean {
  return shortenedKeys(attributes).length > 0 &&
    (cutOf(answer, true) === "marked" || answer.endsWith("…"));
}

/** LangChain's recorded messages become those that it takes, without the ids of one run. */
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
