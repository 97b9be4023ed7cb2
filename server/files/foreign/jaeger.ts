// The JSON that Jaeger's page downloads and its query API answers with.
import { asArray, asRecord, type JsonRecord, textOf } from "../../../model/text/json.ts";
import { isJaegerTrace } from "../../otlp/other_formats.ts";
import { type ForeignSpan, type Tags, take, toId, toRequest, toValue } from "./foreign_span.ts";

/** By a tag's type: the OTLP field for its value, and what that must look like. */
const TYPES = new Map<unknown, [field: string, form: RegExp]>([
  ["int64", ["intValue", /^-?\d{1,18}$|^-?[1-8]\d{18}$/]],
  ["float64", ["doubleValue", /^(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|NaN|-?Infinity)$/]],
  ["binary", ["bytesValue", /^[\w+/]*={0,2}$/]],
]);

/** A download has a list of traces. One of them may also stand alone. */
function tracesIn(document: JsonRecord): unknown[] {
  return Array.isArray(document.data) ? document.data : [document];
}

export function isJaeger(document: JsonRecord): boolean {
  const traces = tracesIn(document);
  return traces.length > 0 ? traces.every(isJaegerTrace) : "errors" in document;
}

export function fromJaeger(document: JsonRecord): JsonRecord {
  return toRequest(
    tracesIn(document).map(asRecord).flatMap(({ spans, processes, traceID }) => {
      const resources = new Map(
        Object.entries(asRecord(processes)).map(([id, process]) => [id, resourceOf(process)]),
      );
      return asArray(spans).map(asRecord).map((span) =>
        spanOf({ traceID, ...span }, resources.get(`${span.processID}`) ?? resourceOf(span.process))
      );
    }),
  );
}

function spanOf(span: JsonRecord, resource: Tags): ForeignSpan {
  const traceId = toId(span.traceID, 32);
  const references = asArray(span.references).map(asRecord).map(({ refType, traceID, spanID }) => ({
    refType,
    traceId: toId(traceID, 32),
    spanId: toId(spanID, 16),
  }));
  const inTrace = references.filter((reference) => reference.traceId === traceId);
  const parent = inTrace.find(({ refType }) => refType === "CHILD_OF") ?? inTrace[0];
  const tags = tagsOf(span.tags);
  return {
    ...{ traceId, tags, resource },
    spanId: toId(span.spanID, 16),
    parentSpanId: parent?.spanId ?? toId(span.parentSpanID, 16),
    name: span.operationName,
    kind: take(tags, "span.kind"),
    start: span.startTime,
    duration: span.duration,
    events: asArray(span.logs).map(asRecord).map(({ timestamp, fields }) => {
      const tags = tagsOf(fields);
      return { name: take(tags, "event") ?? "log", time: timestamp, tags };
    }),
    links: references.filter((reference) => reference !== parent),
  };
}

function resourceOf(process: unknown): Tags {
  const { serviceName, tags } = asRecord(process);
  return tagsOf([
    ...asArray(tags),
    ...serviceName ? [{ key: "service.name", value: serviceName }] : [],
  ]);
}

function tagsOf(list: unknown): Tags {
  return new Map(
    asArray(list).map(asRecord).map(({ key, type, value }) => {
      const [field, form] = TYPES.get(type) ?? [];
      return [textOf(key), form?.test(`${value}`) ? { [field!]: value } : toValue(value)];
    }),
  );
}
