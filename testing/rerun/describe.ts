// Reads a new call in the same way as a recorded one, by writing it on a span that is never
// exported.
import { trace } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  type ReadableSpan,
  SamplingDecision,
} from "@opentelemetry/sdk-trace-base";
import {
  callKind,
  type CallRequest,
  readCallRequest,
} from "../../model/rerun/recording/call_request.ts";
import type { Span } from "../../model/span/span.ts";
import { activeScope, LIBRARY, type Scope } from "../../tracing/scope.ts";
import type { Described } from "../../tracing/rerun_hooks.ts";
import { type Capture, DEFAULT_CAPTURE } from "../../tracing/values/capture.ts";
import { encodeJson } from "../../tracing/values/encode.ts";

/** Its spans are not sampled, so `onTrace` is not called for them. */
const tracer = new BasicTracerProvider({
  sampler: { shouldSample: () => ({ decision: SamplingDecision.RECORD }) },
  spanLimits: { attributeCountLimit: Infinity, attributeValueLengthLimit: Infinity },
}).getTracer(LIBRARY.name);

/**
 * The library's cache of copied messages is keyed by the capture object, so each is made only once.
 */
const captures = new WeakMap<Capture, Capture>();

/** Capture settings that keep every value whole. Only the application's redactors still apply. */
function wholeCapture(capture = activeScope()?.capture ?? DEFAULT_CAPTURE): Capture {
  if (!captures.has(capture)) {
    const { redactors } = capture;
    const maskSecrets = capture.maskSecrets && redactors.length > 0;
    captures.set(capture, { redactors, captureContent: true, maskSecrets, maxValueBytes: 2 ** 28 });
  }
  return captures.get(capture)!;
}

export function requestOf({ describe, capture }: Described<Scope>): CallRequest {
  const scope: Scope = { tracer, capture: wholeCapture(capture), ownProvider: false };
  const written = describe(scope);
  const { name, attributes } = trace.getSpan(written.context) as unknown as ReadableSpan;
  const nothing = { attributes: new Map(), droppedAttributes: 0, schemaUrl: "" };
  const span = {
    ...nothing,
    name,
    attributes: new Map(Object.entries(attributes)),
    events: [],
    resource: nothing,
    scope: { ...nothing, ...LIBRARY },
  } as Partial<Span> as Span;
  return readCallRequest(span, callKind(span)!);
}

/** A value as a span would have it. */
export function asRecorded(value: unknown, key: string): unknown {
  return JSON.parse(encodeJson(value, key, wholeCapture()).text);
}
