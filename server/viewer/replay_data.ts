import type {
  CallDetail,
  CallOutline,
  ChildRun,
  RunOutline,
  StepDetail,
  StepOutline,
} from "../../components/graph/replay_data.ts";
import { previewOf } from "../../model/views/previews.ts";
import { callName } from "../../model/reading/call_identity.ts";
import { errorText, readSpan, spanType, toolName, type Value } from "../../model/reading/mod.ts";
import type { Message } from "../../model/messages/messages.ts";
import { type SpanContent, spanInput, spanOutput } from "../../model/reading/span_content.ts";
import { unwrapResult } from "../../model/conventions/nodestep.ts";
import { parseIfJson, textOf } from "../../model/text/json.ts";
import { clip } from "../../model/text/format.ts";
import type { Run } from "../../model/run/run.ts";
import type { Span } from "../../model/span/span.ts";
import { spanBrief } from "../../model/reading/span_view.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import { stepValues } from "../../model/run/step_values.ts";
import type { Step } from "../../model/run/steps.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { hasFailed } from "../../model/conventions/open_telemetry.ts";
import type { OpenTrace } from "./open_trace.ts";
import { argumentsPreview, toolCallLine } from "./tool_call_line.ts";

const FIRST_CALLS = 100;

/**
 * Whether more spans may arrive. In the traces of other SDKs, the only sign of that is a missing
 * root span.
 */
export function mayGrow(
  { status, labels }: Summary,
  { spans }: OpenTrace,
  run: Run | null,
): boolean {
  if (status === "running" || labels.includes("stalled") || run?.live) return true;
  return run?.inferred === true && spans.every((span) => span.parentSpanId !== null);
}

/** The outline is cached, so that all pages that follow the run share one object. */
export function runOutline(trace: OpenTrace, run: Run): Promise<RunOutline> {
  const name = JSON.stringify([run.spanId, run.inferred, run.diagram?.length]);
  return trace.once(`outline ${name}`, () => readOutline(trace, run));
}

async function readOutline(trace: OpenTrace, run: Run): Promise<RunOutline> {
  using reader = new ValueReader();
  const { graphName, diagram, inferred, live, status, currentNode, endEdges, steps } = run;
  const shown = new Set(steps.flatMap((step) => step.interrupts.map(({ key }) => key)));
  const stepFailed = steps.some((step) => step.group === steps.at(-1)!.group && step.error);
  return {
    ...{ graphName, diagram, inferred, live, status, currentNode, endEdges },
    interrupts: run.interrupts.filter(({ key }) => !shown.has(key)),
    error: stepFailed ? null : run.error,
    steps: await reader.map(steps, (step) => stepOutline(trace, step)),
  };
}

function stepOutline(trace: OpenTrace, step: Step): StepOutline {
  const { node, mermaidId, spanId, group, parallel, status, durationMs, failedTools, edges } = step;
  return {
    ...{ node, mermaidId, spanId, group, parallel, status, durationMs, failedTools, edges },
    attempt: step.attempt,
    type: spanType(trace.span(spanId)!),
    hint: hintOf(trace, step),
    abandoned: trace.span(spanId)!.marks?.abandoned,
  };
}

function hintOf(trace: OpenTrace, { spanId, calls, childRuns }: Step): string {
  const inner = (ids: string[]): Span[] =>
    ids.flatMap((id) => id === spanId ? [] : trace.span(id)!);
  const spans = inner(calls);
  const tools = spans.filter((span) => spanType(span) === "tool");
  // In a loop, only the arguments tell one step from the next.
  const own = trace.span(spanId)!;
  if (spanType(own) === "tool" && childRuns.length === 0) return argumentsPreview(own) ?? "";
  if (tools.length === 1 && childRuns.length === 0) {
    return clip(toolName(tools[0])) + (argumentsPreview(tools[0]) ?? "");
  }
  const names = [...tools.map(toolName), ...inner(childRuns).map(runName)];
  return clip([...new Set(names.length > 0 ? names : spans.map(modelName))].join(", "));
}

function modelName(span: Span): string {
  return callName(span, "model");
}

function runName(span: Span): string {
  return callName(span, spanType(span));
}

/** Unless `allCalls` is set, this reads only the step's first calls and those that failed. */
export async function stepDetail(
  trace: OpenTrace,
  run: Run,
  index: number,
  { allCalls = false } = {},
): Promise<StepDetail> {
  using reader = new ValueReader();
  const { spanId, interrupts, error, calls, childRuns } = run.steps[index];
  const listed = calls.map((id) => trace.span(id)!)
    .filter((span, at) => allCalls || at < FIRST_CALLS || hasFailed(span));
  return {
    spanId,
    interrupts,
    error,
    values: await reader.read(() => stepValues(run, index)),
    calls: await reader.map(listed, callOutline),
    callCount: calls.length,
    childRuns: await reader.map(childRuns, (id) => childRun(trace.span(id)!)),
  };
}

function callOutline(span: Span): CallOutline {
  const { spanId, status, durationMs, inputTokens, outputTokens, cost, costUpperBound } = spanBrief(
    span,
  );
  const { tool, error } = readSpan(span);
  const name = tool?.name ?? modelName(span);
  const result = tool?.execution
    ? tool.execution.stdout || tool.execution.returned || tool.execution.stderr
    : tool?.result && textOf(unwrapResult(parseIfJson(tool.result)));
  return {
    ...{ spanId, status, durationMs, inputTokens, outputTokens, cost, costUpperBound },
    type: tool ? "tool" : "model",
    name,
    title: tool ? toolCallLine(tool) : name,
    result: result ? previewOf(result) : null,
    error: error && errorText(error),
  };
}

function childRun(span: Span): ChildRun {
  const { spanId, question, status } = spanBrief(span);
  return { spanId, name: runName(span), question, status };
}

export function callDetail(trace: OpenTrace, span: Span): CallDetail {
  const input = spanInput(span);
  const output = spanOutput(span, { parent: trace.span(span.parentSpanId) });
  const messagesOf = (content: SpanContent | null): Message[] =>
    content && "messages" in content ? content.messages : [];
  const valueOf = (content: SpanContent | null): Value | null =>
    content && "text" in content ? content : null;
  return {
    messages: { input: messagesOf(input), output: messagesOf(output) },
    input: valueOf(input),
    output: valueOf(output),
  };
}
