import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { LOGS_REQUEST } from "../../server/otlp/schema.ts";
import { spanId, traceId } from "./spans.ts";

function anyValue(value: unknown): object {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "number") return { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return { kvlistValue: { values: pairsOf(value as object) } };
}

function pairsOf(values: object): object[] {
  return Object.entries(values).map(([key, value]) => ({ key, value: anyValue(value) }));
}

/** An OTLP/JSON log record for a numbered span. `at` counts like `start` in `jsonSpan`. */
export function jsonLog(
  trace: number,
  span: number,
  body: unknown,
  { at = span, values = {}, ...fields }: {
    at?: number;
    values?: object;
    [field: string]: unknown;
  } = {},
) {
  return {
    timeUnixNano: String(1_790_000_000_000_000_000n + BigInt(at) * 1_000_000n),
    ...body !== undefined && { body: anyValue(body) },
    attributes: pairsOf(values),
    traceId: traceId(trace),
    spanId: spanId(span),
    ...fields,
  };
}

export function toLogsRequest(logRecords: object[]) {
  const resource = { attributes: pairsOf({ "service.name": "support" }) };
  return { resourceLogs: [{ resource, scopeLogs: [{ scope: { name: "logger" }, logRecords }] }] };
}

export function logsToProtobuf(logRecords: object[]) {
  return objectToProtobuf(toLogsRequest(logRecords), { schema: LOGS_REQUEST });
}
