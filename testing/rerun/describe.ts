// Reads a new call as its recorded twin is read: the library writes it on a span that goes nowhere.
import { trace } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  type ReadableSpan,
  SamplingDecision,
} from "@opentelemetry/sdk-trace-base";
import { type Ask, askKind, readAsk } from "../../model/rerun/ask.ts";
import type { Span } from "../../model/span/span.ts";
import { activeScope, LIBRARY, type Scope } from "../../tracing/scope.ts";
import type { Described } from "../../tracing/stand_in.ts";
import { type Capture, DEFAULT_CAPTURE } from "../../tracing/values/capture.ts";
import { encodeJson } from "../../tracing/values/encode.ts";

/** Its spans are not sampled, so no listener hears of them. */
const tracer = new BasicTracerProvider({
  sampler: { shouldSample: () => ({ decision: SamplingDecision.RECORD }) },
  spanLimits: { attributeCountLimit: Infinity, attributeValueLengthLimit: Infinity },
}).getTracer(LIBRARY.name);

/** The library keeps the messages that it has copied for as long as the capture is the same object. */
const captures = new WeakMap<Capture, Capture>();

/** Whole and unmasked, whatever the application keeps, but rewritten by its redactors as before. */
function wholeCapture(capture = activeScope()?.capture ?? DEFAULT_CAPTURE): Capture {
  if (!captures.has(capture)) {
    const { redactors } = capture;
    const maskSecrets = capture.maskSecrets && redactors.length > 0;
    captures.set(capture, { redactors, captureContent: true, maskSecrets, maxValueBytes: 2 ** 28 });
  }
  return captures.get(capture)!;
}

export function askOf({ describe, capture }: Described<Scope>): Ask {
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
  return readAsk(span, askKind(span)!);
}

/** A value as a span would have it. */
export function asRecorded(value: unknown, key: string): unknown {
  return JSON.parse(encodeJson(value, key, wholeCapture()).text);
}
