import type {
  CallDetail,
  CallOutline,
  ChildRun,
  RunOutline,
  StepDetail,
} from "../../components/graph/replay_data.ts";
import { fieldText, spanKind } from "../../model/conventions/fields.ts";
import {
  errorText,
  NODESTEP,
  readSpan,
  spanMessages,
  spanType,
  toolName,
} from "../../model/conventions/mod.ts";
import { spanStatus } from "../../model/conventions/read_span.ts";
import { textAt } from "../../model/conventions/values.ts";
import { clip, toMillis } from "../../model/format.ts";
import { formatToolCall } from "../../model/messages.ts";
import { spanHint } from "../../model/question.ts";
import { type Run, type Step, stepValues } from "../../model/run.ts";
import type { Span } from "../../model/span.ts";
import type { Summary } from "../../model/summary.ts";
import type { OpenTrace } from "./open_run.ts";

const PREVIEW_LENGTH = 240;

/** Whether more spans are to be expected. An inferred run has no span that marks its end. */
export function isGoing(summary: Summary, run: Run | null): boolean {
  return summary.status === "running" || (run?.live ?? false);
}

export function runOutline(trace: OpenTrace, run: Run): RunOutline {
  const { graphName, diagram, inferred, live, status, currentNode, endEdges, steps } = run;
  const shown = new Set(steps.flatMap((step) => step.interrupts.map(({ key }) => key)));
  const stepFailed = steps.some((step) => step.group === steps.at(-1)!.group && step.error);
  return {
    ...{ graphName, diagram, inferred, live, status, currentNode, endEdges },
    interrupts: run.interrupts.filter(({ key }) => !shown.has(key)),
    error: stepFailed ? null : run.error,
    steps: steps.map((step) => {
      const { interrupts: _, error: __, calls: ___, childRuns: ____, ...outline } = step;
      return { ...outline, hint: hintOf(trace, step) };
    }),
  };
}

function hintOf(trace: OpenTrace, { spanId, calls, childRuns }: Step): string {
  const inner = (ids: string[]): Span[] => ids.flatMap((id) => id === spanId ? [] : trace.span(id)!);
  const spans = inner(calls);
  const tools = spans.filter((span) => spanType(span) === "tool").map(toolName);
  const names = [...tools, ...inner(childRuns).map(runName)];
  return clip([...new Set(names.length > 0 ? names : spans.map(modelName))].join(", "));
}

function modelName(span: Span): string {
  return fieldText(span, "model") ?? span.name;
}

function runName(span: Span): string {
  return textAt(span.attributes, NODESTEP.graphName) ?? fieldText(span, "agentName") ?? span.name;
}

export function stepDetail(trace: OpenTrace, run: Run, index: number): StepDetail {
  const { spanId, interrupts, error, calls, childRuns } = run.steps[index];
  return {
    spanId,
    interrupts,
    error,
    isCall: spanType(trace.span(spanId)!) !== "node",
    values: stepValues(run, index),
    calls: calls.map((id) => callOutline(trace.span(id)!)),
    childRuns: childRuns.map((id) => childRun(trace.span(id)!)),
  };
}

function callOutline(span: Span): CallOutline {
  const { tool, usage, cost, error } = readSpan(span);
  const name = tool?.name ?? modelName(span);
  return {
    spanId: span.spanId,
    type: tool ? "tool" : "model",
    name,
    title: tool ? formatToolCall({ name, arguments: tool.arguments ?? "" }) : name,
    result: tool?.result ? clip(tool.result, PREVIEW_LENGTH) : null,
    error: error && errorText(error),
    status: spanStatus(span),
    durationMs: span.open ? null : toMillis(span.end - span.start),
    inputTokens: usage?.inputTokens ?? null,
    outputTokens: usage?.outputTokens ?? null,
    cost,
  };
}

function childRun(span: Span): ChildRun {
  const input = spanHint(span, spanKind(span));
  return {
    spanId: span.spanId,
    name: runName(span),
    input: input ? clip(input, PREVIEW_LENGTH) : null,
    status: spanStatus(span),
  };
}

export function callDetail(trace: OpenTrace, span: Span): CallDetail {
  const { tool, input, output } = readSpan(span);
  if (tool) {
    return {
      messages: { input: [], output: [] },
      input: input && { ...input, text: tool.arguments! },
      output: output && { ...output, text: tool.result! },
    };
  }
  const messages = spanMessages(span, { parent: trace.span(span.parentSpanId) });
  return {
    messages,
    input: messages.input.length > 0 ? null : input,
    output: messages.output.length > 0 ? null : output,
  };
}
