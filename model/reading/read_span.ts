import { type AppContext, spanContext } from "./context.ts";
import { type SpanCost, spanCost } from "./cost.ts";
import { asArray, asRecord, asString, parseIfJson, textOf } from "../text/json.ts";
import { finishReason, readMessage } from "../messages/messages.ts";
import { isRunning, type Span } from "../span/span.ts";
import type { Field, SpanType, Usage } from "../conventions/convention.ts";
import {
  fieldKey,
  fieldText,
  readField,
  spanHalt,
  spanProvider,
  spanType,
  spanUsage,
  toolName,
} from "./fields.ts";
import {
  type Interrupt,
  type Outcome,
  readInterrupts,
  shortenedKeys,
  wasCancelled,
} from "../conventions/nodestep.ts";
import { toolEventText } from "../conventions/gen_ai_events.ts";
import { thrownInterrupts } from "../conventions/lang_graph.ts";
import { type CodeExecution, readCodeExecution } from "../conventions/nooa.ts";
import { hasFailed, type SpanError, spanError } from "../conventions/open_telemetry.ts";
import { callArguments, textAt } from "../conventions/values.ts";

/** A recorded value: JSON or plain text. */
export interface Value {
  text: string;
  /** The sender left part of it out, so it may no longer be JSON. */
  shortened: boolean;
}

export interface ToolCall {
  name: string;
  id: string | null;
  /** JSON or plain text, as is the result. */
  arguments: string | null;
  result: string | null;
  /** Set when the tool ran generated code. */
  execution: CodeExecution | null;
}

/** What a span means, whichever SDK sent it. Whatever it does not state is `null`. */
export interface SpanReading extends AppContext, SpanCost {
  type: SpanType;
  agent: string | null;
  model: string | null;
  provider: string | null;
  /** On anything but a model call, usage and cost are the sender's totals for its children. */
  usage: Usage | null;
  finishReason: string | null;
  tool: ToolCall | null;
  input: Value | null;
  output: Value | null;
  error: SpanError | null;
  interrupts: Interrupt[];
  /** The attributes whose values the sender shortened. */
  shortened: string[];
  /** How many attributes the sender dropped at its limit. */
  lostAttributes: number;
}

/**
 * Reads everything but the messages of a span.
 *
 * @example
 * const { model, usage, cost } = readSpan(span);
 */
export function readSpan(span: Span): SpanReading {
  const type = spanType(span);
  const usage = spanUsage(span);
  const input = fieldValue(span, "input");
  const output = fieldValue(span, "output");
  return {
    type,
    ...spanContext(span),
    agent: type === "agent" && fieldText(span, "agentName") || null,
    model: fieldText(span, "model") ?? null,
    provider: spanProvider(span) ?? null,
    usage,
    ...spanCost(span, usage),
    finishReason: spanFinishReason(span) ?? null,
    tool: type === "tool"
      ? toolCall(
        span,
        input?.text ?? toolEventText(span, "input"),
        output?.text ?? toolEventText(span, "output"),
      )
      : null,
    input,
    output,
    error: spanError(span),
    interrupts: spanInterrupts(span),
    shortened: shortenedKeys(span.attributes),
    lostAttributes: span.droppedAttributes,
  };
}

export function spanStatus(span: Span): Outcome | "running" {
  if (span.open) return isRunning(span) ? "running" : "stopped";
  if (hasFailed(span)) return "failed";
  if (spanInterrupts(span).length > 0) return "paused";
  return wasCancelled(span) ? "stopped" : spanHalt(span) ?? "completed";
}

export function spanInterrupts(span: Span): Interrupt[] {
  return [...readInterrupts(span), ...thrownInterrupts(span)];
}

export function valueAt({ attributes }: Span, key: string): Value | null {
  const text = textAt(attributes, key);
  return text === undefined ? null : { text, shortened: shortenedKeys(attributes).includes(key) };
}

export function fieldValue(span: Span, field: Field): Value | null {
  const own = readField(span, field);
  if (own !== undefined) return own === null ? null : { text: textOf(own), shortened: false };
  const key = fieldKey(span, field);
  return key === undefined ? null : valueAt(span, key);
}

export function spanFinishReason(span: Span): string | undefined {
  const reasons = parseIfJson(fieldText(span, "finishReason") ?? "");
  const reason = asString(asArray(reasons)[0] ?? reasons);
  return reason ? finishReason(reason) : undefined;
}

function toolCall(span: Span, input?: string, output?: string): ToolCall {
  // LangChain records the whole message that carries the result back to the model.
  const wrapped = parseIfJson(output ?? "");
  const message = readMessage(asRecord(wrapped).output ?? wrapped);
  const carried = message?.parts.find((part) => part.type === "tool_result");
  const answer = carried?.id ? carried : undefined;
  return {
    name: toolName(span),
    id: fieldText(span, "toolCallId") ?? answer?.id ?? null,
    arguments: input === undefined ? null : plainArguments(input),
    result: answer?.result ?? output ?? null,
    execution: readCodeExecution(span),
  };
}

/** Drops the `{ args, kwargs }` wrapper when only named arguments were passed. */
function plainArguments(input: string): string {
  const call = callArguments(parseIfJson(input));
  return call?.args.length === 0 && input.includes('"kwargs"') ? textOf(call.kwargs) : input;
}
