import {
  type Attributes,
  INVALID_SPAN_CONTEXT,
  type Span,
  SpanKind,
  trace,
} from "@opentelemetry/api";
import { randomUUID } from "node:crypto";
import { ATTR } from "../attributes.ts";
import { recordValue } from "../calls/value.ts";
import { traceCall } from "../observe/observe.ts";
import { isThenable } from "../observe/thenable.ts";
import { SpanRecorder } from "../span_recorder.ts";
import { checkInstrumentOptions, type InstrumentOptions, type Scope } from "../scope.ts";
import { VERDICT_NAME, VerdictSpan } from "../scores/verdict_span.ts";
import { NestedUsage } from "../tokens/nested_usage.ts";
import { LlmSpan } from "./llm_span.ts";
import { methodSource } from "./method_source.ts";
import { workScope, WorkSpan } from "./work.ts";

/** OpenInference's kinds of span. */
export type WorkKind =
  | "AGENT"
  | "CHAIN"
  | "LLM"
  | "TOOL"
  | "RETRIEVER"
  | "EMBEDDING"
  | "RERANKER"
  | "GUARDRAIL"
  | "EVALUATOR";

/** The kinds of work that reach outside the program. A rerun answers them from its recording. */
const OUTSIDE_KINDS: WorkKind[] = ["LLM", "TOOL", "RETRIEVER", "EMBEDDING", "RERANKER"];

/** What {@link withSpan} records beside the work's result. */
export interface SpanOptions extends InstrumentOptions {
  /** Default: what the name implies, else `LLM` if `model` is given, else `CHAIN`. */
  kind?: WorkKind;
  /** What the work was given. For an `LLM` span, its prompt, its messages or its whole request. */
  input?: unknown;
  /** The model that the work calls. */
  model?: string;
  /** More attributes for the span. */
  attributes?: Attributes;
}

/**
 * Records a piece of work as a span, with what it returns as the output. The names `generation`,
 * `code_execution`, `tool_execution.{tool}` and `method_call.{name}` get their kinds and
 * attributes, and what `eval` returns is a verdict. Any other name will do too.
 *
 * @example
 * ```ts
 * const order = await withSpan("tool_execution.lookup", { input: { id } }, () => orders.get(id));
 * ```
 */
export function withSpan<T>(name: string, options: SpanOptions, work: (span: Span) => T): T;
/** Records a piece of work that needs no options. */
export function withSpan<T>(name: string, work: (span: Span) => T): T;
export function withSpan<T>(
  name: string,
  ...rest: [SpanOptions, (span: Span) => T] | [(span: Span) => T]
): T {
  const [options = {}, work] = rest.length === 2 ? rest : [{}, rest[0]];
  if (typeof work !== "function") {
    throw new TypeError(`Cannot run withSpan("${name}"): its last argument must be a function`);
  }
  checkInstrumentOptions("withSpan()", options, ["kind", "input", "model", "attributes"]);
  let span = trace.wrapSpanContext(INVALID_SPAN_CONTEXT);
  let started: WorkSpan | undefined;
  const result = traceCall(() => {
    const scope = workScope(options);
    if (!scope) return undefined;
    const describe = (on: Scope): WorkSpan => startWork(on, name, options, work);
    started = describe(scope);
    if (OUTSIDE_KINDS.includes(kindOf(name, options, scope))) {
      started.forms = new Set();
      started.intercept = scope.rerun?.work({ name, work, describe, capture: scope.capture });
    }
    span = trace.getSpan(started.context)!;
    return started;
  }, () => work(span));
  if (isThenable(result)) started?.noteForm("promise");
  return result;
}

function kindOf(name: string, { kind, model }: SpanOptions, scope: Scope): WorkKind {
  return kind ?? namedAttributes(name, scope)[ATTR.kind] as WorkKind ?? (model ? "LLM" : "CHAIN");
}

function startWork(scope: Scope, name: string, options: SpanOptions, work: object): WorkSpan {
  const { model, input } = options;
  const generationId = name === "generation" ? randomUUID() : scope.generationId;
  const named = namedAttributes(name, scope);
  const kind = kindOf(name, options, scope);
  const nestedUsage = kind === "LLM" ? new NestedUsage(scope.nestedUsage) : scope.nestedUsage;
  const recorder = new SpanRecorder({ ...scope, generationId, nestedUsage, inWork: true }, name, {
    ...named,
    [ATTR.kind]: kind,
    [ATTR.agent]: scope.method?.agent,
    [ATTR.method]: scope.method?.name,
    [ATTR.callId]: scope.method?.callId,
    [name === "generation" ? "generation.llm.model_name" : ATTR.model]: model,
    "llm.provider": kind === "LLM" ? scope.providerName : undefined,
    "generation.id": generationId,
    ...options.attributes,
  }, { kind: kind === "LLM" ? SpanKind.CLIENT : SpanKind.INTERNAL });

  if (kind === "LLM") return new LlmSpan(recorder, methodSource(work), { model, input });
  const isCode = name === "code_execution" && typeof input === "string";
  if (isCode) recorder.set({ "code.length": input.length });
  recordValue(recorder, "input", isCode ? { code: input } : input);
  return new (name === VERDICT_NAME ? VerdictSpan : WorkSpan)(recorder, methodSource(work));
}

/** The attributes that NOOA, NVIDIA's agent framework, gives to spans of these names. */
function namedAttributes(name: string, scope: Scope): Attributes {
  const [, prefix = name, subject] = /^(tool_execution|method_call)\.(.+)$/s.exec(name) ?? [];
  const tool = (toolName: string, more: Attributes): Attributes => ({
    [ATTR.kind]: "TOOL",
    [ATTR.toolName]: toolName,
    ...more,
  });
  const execution = (): Attributes => ({ [ATTR.plugin]: prefix, "execution.id": randomUUID() });
  if (name === "generation") {
    return {
      [ATTR.kind]: "CHAIN",
      [ATTR.plugin]: name,
      "generation.parent_id": scope.generationId,
    };
  }
  if (name === "code_execution") return tool("code_executor", execution());
  if (!subject) return {};
  return prefix === "tool_execution"
    ? tool(subject, execution())
    : tool(`generated_method:${subject}`, {
      "method.name": subject,
      "invocation.id": randomUUID(),
    });
}
