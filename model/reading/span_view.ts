import { Buffer } from "node:buffer";
import type { SpanContext, SpanType } from "../conventions/convention.ts";
import { fieldText, spanType, toolName } from "./fields.ts";
import { errorText, spanError } from "../conventions/open_telemetry.ts";
import { readSpan, type SpanReading, spanStatus } from "./read_span.ts";
import { type SpanMessages, spanMessages } from "./span_messages.ts";
import { type CallSettings, callSettings } from "./call_settings.ts";
import { spendOf } from "./cost.ts";
import { withoutImages } from "../text/embedded_images.ts";
import { clip, isoTime, toMillis } from "../text/format.ts";
import { TOO_DEEP } from "../text/json.ts";
import { type Retrieval, spanRetrieval } from "./retrieval.ts";
import { runInput, spanQuestion } from "./question.ts";
import {
  type Attributes,
  durationOf,
  type Resource,
  type Span,
  type SpanEvent,
  type SpanLink,
  startOf,
} from "../span/span.ts";

/** JSON in a string may be nested to any depth, and writing it recurses. */
const MAX_DEPTH = 500;

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type JsonAttributes = Record<string, Json>;

/** A span without its attributes, for lists and timelines. What is unknown is `null`. */
export interface SpanBrief {
  spanId: string;
  parentSpanId: string | null;
  name: string;
  type: SpanType;
  status: ReturnType<typeof spanStatus>;
  /** ISO 8601, and the same in nanoseconds since the epoch. */
  startTime: string | null;
  startTimeUnixNano: string | null;
  /** `null` while the span is open, and when its times cannot be true. */
  durationMs: number | null;
  /** What a run or agent was asked, cut to one short line. */
  question: string | null;
  toolName: string | null;
  /**
   * The model, tokens and cost in US dollars are set on model calls only. A span that repeats a
   * call has no tokens or cost, so these can be added up over a trace.
   */
  model: string | null;
  inputTokens: number | null;
  outputTokens: number | null;
  cost: number | null;
  /** The sender did not say how much of the input was cached, so the call may have cost less. */
  costUpperBound?: boolean;
  /** The id of the span that stands for the call, if this one only records it again. */
  repeats: string | null;
  /** One short line. */
  errorMessage: string | null;
}

interface Attributed {
  attributes: JsonAttributes;
  droppedAttributes: number;
}

/** All that was sent of a span, and what it means. */
export interface SpanDetail extends SpanBrief, SpanReading, Attributed {
  traceId: string;
  kind: number;
  statusCode: number;
  statusMessage: string;
  endTimeUnixNano: string | null;
  traceState: string;
  flags: number;
  messages: SpanMessages;
  request: CallSettings | null;
  retrieval: Retrieval | null;
  events: (Attributed & { name: string; time: string; timeUnixNano: string; isLog?: boolean })[];
  links: (Attributed & { traceId: string; spanId: string; traceState: string; flags: number })[];
  droppedEvents: number;
  droppedLinks: number;
  scope: Attributed & { name: string; version: string; schemaUrl: string };
  resource: Attributed & { schemaUrl: string };
}

/**
 * The short JSON form of a span.
 *
 * @example
 * Response.json({ spans: spans.map(spanBrief) });
 */
export function spanBrief(span: Span): SpanBrief {
  const type = spanType(span);
  const isCall = type === "model";
  const repeats = span.marks?.repeats ?? null;
  const spend = isCall && !repeats ? span.marks?.spend ?? spendOf(span) : null;
  const question = type === "run" || type === "agent"
    ? runInput(span) ?? spanQuestion(span, "agent")
    : undefined;
  const error = spanError(span);
  const start = startOf(span);
  return {
    spanId: span.spanId,
    parentSpanId: span.parentSpanId,
    name: span.name,
    type,
    status: spanStatus(span),
    startTime: start === null ? null : isoTime(start),
    startTimeUnixNano: start === null ? null : String(start),
    durationMs: durationMsOf(span),
    question: question === undefined ? null : clip(withoutImages(question)),
    toolName: type === "tool" ? toolName(span) : null,
    model: isCall && fieldText(span, "model") || null,
    inputTokens: spend?.inputTokens ?? null,
    outputTokens: spend?.outputTokens ?? null,
    cost: spend?.cost ?? null,
    ...spend?.costUpperBound && { costUpperBound: true },
    repeats,
    errorMessage: error && clip(errorText(error), 240),
  };
}

export function durationMsOf(span: Span): number | null {
  const duration = durationOf(span);
  return duration === null ? null : toMillis(duration);
}

/**
 * The whole JSON form of a span. Integers beyond 2^53, NaN and the infinities become strings, and
 * bytes become base64. A caller that converts the events itself passes an empty list of them.
 */
export function spanDetail(
  span: Span,
  context?: SpanContext,
  events: readonly SpanEvent[] = span.events,
): SpanDetail {
  const { scope, resource } = span;
  return {
    traceId: span.traceId,
    ...spanBrief(span),
    ...readSpan(span),
    kind: span.kind,
    statusCode: span.statusCode,
    statusMessage: span.statusMessage,
    endTimeUnixNano: span.open ? null : String(span.end),
    traceState: span.traceState,
    flags: span.flags,
    messages: spanMessages(span, context),
    request: toJson(callSettings(span)) as CallSettings | null,
    retrieval: toJson(spanRetrieval(span)) as Retrieval | null,
    ...attributed(span),
    events: events.map(jsonEvent),
    links: span.links.map(jsonLink),
    droppedEvents: span.droppedEvents,
    droppedLinks: span.droppedLinks,
    scope: {
      name: scope.name,
      version: scope.version,
      schemaUrl: scope.schemaUrl,
      ...attributed(scope),
    },
    resource: { schemaUrl: resource.schemaUrl, ...attributed(resource) },
  };
}

export function jsonEvent(event: SpanEvent): SpanDetail["events"][number] {
  const { name, time, isLog } = event;
  const times = { time: isoTime(time), timeUnixNano: String(time) };
  return { name, ...times, ...attributed(event), ...isLog && { isLog } };
}

export function jsonLink(link: SpanLink): SpanDetail["links"][number] {
  return { ...link, ...attributed(link) };
}

function attributed(owner: Omit<Resource, "schemaUrl">): Attributed {
  return {
    attributes: jsonAttributes(owner.attributes),
    droppedAttributes: owner.droppedAttributes,
  };
}

export function jsonAttributes(
  attributes: Attributes,
  keys: Iterable<string> = attributes.keys(),
): JsonAttributes {
  return Object.fromEntries(
    Array.from(keys, (key) => [key, toJson(attributes.get(key) ?? null)]),
  );
}

function toJson(value: unknown, depth = 0): Json {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object" || value === null) return value as Json;
  if (depth > MAX_DEPTH) return TOO_DEEP;
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value)) return value.map((item) => toJson(item, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, toJson(item, depth + 1)]),
  );
}
