import { type DecodeOptions, decodeRequest } from "../../server/otlp/decode.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { type JsonSpan, toAttributes, toRequest } from "../../bench/traffic.ts";

export { toRequest };

export const traceId = (number: number) => number.toString(16).padStart(32, "0");
export const spanId = (number: number) => number.toString(16).padStart(16, "0");

/** An OTLP/JSON span with numbered ids. Objects among its attributes become JSON text. */
export function jsonSpan(
  trace: number,
  span: number,
  { parent = 0, start = span, values = {}, ...fields }: Record<string, never> | {
    parent?: number;
    /** Milliseconds after a fixed moment. */
    start?: number;
    values?: Parameters<typeof toAttributes>[0];
    [field: string]: unknown;
  } = {},
): JsonSpan {
  const time = (ms: number) => String(1_790_000_000_000_000_000n + BigInt(ms) * 1_000_000n);
  return {
    traceId: traceId(trace),
    spanId: spanId(span),
    ...parent && { parentSpanId: spanId(parent) },
    name: `span ${span}`,
    kind: 1,
    startTimeUnixNano: time(start),
    endTimeUnixNano: time(start + 1),
    attributes: toAttributes(values),
    status: {},
    ...fields,
  };
}

export function toProtobuf(spans: JsonSpan[], resource = {}) {
  return objectToProtobuf(toRequest(spans, resource));
}

export function decoded(spans: JsonSpan[], options?: DecodeOptions) {
  return decodeRequest(toProtobuf(spans), options).spans;
}
