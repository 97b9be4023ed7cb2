// What Jaeger's and Zipkin's spans have in common. OpenTelemetry's exporters put into tags whatever
// those formats have no field for, and this takes it out again.
import { groupBy } from "../../../model/text/group_by.ts";
import { type JsonRecord, textOf } from "../../../model/text/json.ts";

/** By key, OTLP/JSON's `AnyValue`s. */
export type Tags = Map<string, JsonRecord>;

export interface ForeignSpan {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: unknown;
  /** In any case, such as `client`. */
  kind: unknown;
  /** In microseconds, as are all times here. */
  start: unknown;
  duration: unknown;
  tags: Tags;
  events: { name: string; time: unknown; tags: Tags }[];
  links?: { traceId: string; spanId: string }[];
  /** Spans that share this object share a resource. */
  resource: Tags;
}

const KINDS = ["unspecified", "internal", "server", "client", "producer", "consumer"];
const OK = 1, ERROR = 2;

/**
 * Pads an id, since both formats omit leading zeros and allow 64-bit trace ids. An invalid id
 * becomes empty, and its span is rejected.
 */
export function toId(id: unknown, digits: 16 | 32): string {
  const isHex = typeof id === "string" && /^[\da-f]+$/i.test(id);
  return isHex ? id.toLowerCase().padStart(Math.max(digits, id.length + id.length % 2), "0") : "";
}

/** An OTLP/JSON value of a JSON value's own type. */
export function toValue(value: unknown): JsonRecord {
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value !== "number") return { stringValue: textOf(value ?? "") };
  return Number.isInteger(value) && Math.abs(value) < 2 ** 63
    ? { intValue: value }
    : { doubleValue: value };
}

/** The OTLP/JSON request with these spans. It uses up their tags. */
export function toRequest(spans: readonly ForeignSpan[]): JsonRecord {
  const resourceSpans = [...groupBy(spans, ({ resource }) => resource)].map(([tags, some]) => {
    const byScope = groupBy(some, (span) => JSON.stringify(takeScope(span.tags)));
    const scopeSpans = [...byScope].map(([scope, spans]) => ({
      scope: JSON.parse(scope),
      spans: spans.map(toSpan),
    }));
    return { resource: { attributes: toAttributes(tags) }, scopeSpans };
  });
  return { resourceSpans };
}

function toSpan({ tags, events, start, duration, name, kind, ...ids }: ForeignSpan): JsonRecord {
  const { traceId, spanId, parentSpanId, links } = ids;
  const [from, length] = [toNanos(start), toNanos(duration)];
  const kindNumber = KINDS.indexOf(textOf(kind ?? "internal").trim().toLowerCase());
  if (kindNumber < 0) tags.set("span.kind", toValue(kind));
  return {
    ...{ traceId, spanId, parentSpanId, links },
    name: textOf(name ?? ""),
    kind: Math.max(kindNumber, 0),
    startTimeUnixNano: `${from}`,
    endTimeUnixNano: `${length < 0n ? length : from + length}`,
    traceState: take(tags, "w3c.tracestate"),
    status: takeStatus(tags),
    droppedAttributesCount: takeCount(tags, "otel.dropped_attributes_count"),
    droppedEventsCount: takeCount(tags, "otel.dropped_events_count"),
    droppedLinksCount: takeCount(tags, "otel.dropped_links_count"),
    events: events.map(({ name, time, tags }) => ({
      name,
      timeUnixNano: `${toNanos(time)}`,
      attributes: toAttributes(tags),
    })),
    attributes: toAttributes(tags),
  };
}

/** Returns a negative number for an invalid time, and its span is then rejected. */
function toNanos(micros: unknown): bigint {
  const number = Number(micros ?? 0);
  if (!Number.isFinite(number)) return -1n;
  return BigInt(Math.trunc(number)) * 1000n + BigInt(Math.round(number % 1 * 1000));
}

function toAttributes(tags: Tags): JsonRecord[] {
  return Array.from(tags, ([key, value]) => ({ key, value }));
}

/** Removes a tag, and gives it as text. */
export function take(tags: Tags, key: string): string | undefined {
  const value = tags.get(key);
  tags.delete(key);
  return value && textOf(Object.values(value)[0]);
}

function takeCount(tags: Tags, key: string): string | undefined {
  return take(tags, key)?.match(/^\d{1,9}$/)?.[0];
}

function takeScope(tags: Tags): JsonRecord {
  const [name, version] = ["name", "version"].map((field) =>
    [take(tags, `otel.scope.${field}`), take(tags, `otel.library.${field}`)].find(Boolean)
  );
  return { name, version };
}

/** Jaeger's `error` is a flag. Zipkin's is the message, which may be empty. */
function takeStatus(tags: Tags): JsonRecord {
  const [code, description, error] = ["otel.status_code", "otel.status_description", "error"]
    .map((key) => take(tags, key));
  const stated = code?.toUpperCase().replace("STATUS_CODE_", "");
  if (stated !== "ERROR" && (error === undefined || error === "false")) {
    return stated === "OK" ? { code: OK } : {};
  }
  return { code: ERROR, message: description ?? (error === "true" ? undefined : error) };
}
