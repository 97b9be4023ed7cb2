import { NO_NOTES } from "../../model/notes/note_summary.ts";
import { readSpans } from "../../model/trace/marks.ts";
import type { AttributeValue, Span } from "../../model/span/span.ts";
import { summarize, type Summary, type TraceRecord } from "../../model/trace/summary.ts";

/** 2026-01-15 09:00:00 UTC. */
export const EPOCH_MS = 1_768_467_600_000;

type Values = Record<string, unknown>;

export interface SpanOptions extends Partial<Pick<Span, "name" | "open" | "traceId">> {
  parent?: string;
  /** Start and end, in milliseconds after {@link EPOCH_MS}. */
  at?: [number, number];
  /** The status message of a failed span. */
  error?: string;
  events?: Record<string, Values>;
  resource?: Values;
  scope?: string;
  dropped?: number;
}

/** Objects, and arrays that hold any, become JSON text, as SDKs send them. */
function attributes(values: Values): Map<string, AttributeValue> {
  const isPlain = (value: unknown) => typeof value !== "object" || value instanceof Uint8Array;
  return new Map(
    Object.entries(values).filter(([, value]) => value !== undefined).map(([key, value]) => [
      key,
      isPlain(value) || (Array.isArray(value) && value.every(isPlain))
        ? value as AttributeValue
        : JSON.stringify(value),
    ]),
  );
}

/** A span for tests of the model, with a readable id that is also its name unless one is given. */
export function span(id: string, values: Values = {}, options: SpanOptions = {}): Span {
  const [start, end] = (options.at ?? [0, 1]).map((ms) =>
    BigInt(EPOCH_MS) * 1_000_000n + BigInt(Math.round(ms * 1e6))
  );
  const origin = { droppedAttributes: 0, schemaUrl: "" };
  return {
    traceId: options.traceId ?? "trace",
    spanId: id,
    parentSpanId: options.parent ?? null,
    name: options.name ?? id,
    kind: 1,
    start,
    end: options.open ? start : end,
    open: options.open ?? false,
    statusCode: options.error === undefined ? 0 : 2,
    statusMessage: options.error ?? "",
    traceState: "",
    flags: 0,
    attributes: attributes(values),
    events: Object.entries(options.events ?? {}).map(([name, values]) => ({
      name,
      time: end,
      attributes: attributes(values),
      droppedAttributes: 0,
    })),
    links: [],
    droppedAttributes: options.dropped ?? 0,
    droppedEvents: 0,
    droppedLinks: 0,
    resource: { ...origin, attributes: attributes(options.resource ?? {}) },
    scope: { ...origin, attributes: new Map(), name: options.scope ?? "", version: "" },
  };
}

export function recordOf(spans: readonly Span[]): TraceRecord {
  return {
    traceId: spans[0].traceId,
    ...readSpans(spans).summary(),
    ...NO_NOTES,
    lastArrival: EPOCH_MS,
  };
}

export const traceAnswer = (spans: readonly Span[]) => readSpans(spans).outcome();
/** The spans with what reading their trace adds to them, as the views get them. */
export const marked = (spans: readonly Span[]) => readSpans(spans).spans;

export function summaryOf(...spans: Span[]): Summary {
  return summarize(recordOf(spans), EPOCH_MS + 1_000);
}

/** The attributes of a GenAI model call. */
export function chat(input?: unknown, output?: unknown, more: Values = {}): Values {
  return {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt-4o-mini",
    "gen_ai.usage.input_tokens": input,
    "gen_ai.usage.output_tokens": output,
    ...more,
  };
}

export function tool(name: string, more: Values = {}): Values {
  return { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, ...more };
}

export function agent(more: Values = {}): Values {
  return { "gen_ai.operation.name": "invoke_agent", ...more };
}

/** GenAI input messages in which the user says each text in turn. */
export function asks(...texts: string[]): Values {
  const messages = texts.map((content) => ({ role: "user", parts: [{ type: "text", content }] }));
  return { "gen_ai.input.messages": messages };
}

/** Attributes under `nodestep.`. */
export function graph(values: Values): Values {
  const all = { "graph.name": "agent", ...values };
  return Object.fromEntries(Object.entries(all).map(([key, value]) => [`nodestep.${key}`, value]));
}

export function node(name: string, step: number, more: Values = {}): Values {
  return graph({ "node.name": name, "node.mermaid_id": name, step, task_id: name, ...more });
}
