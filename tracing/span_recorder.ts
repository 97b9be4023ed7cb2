import {
  type Attributes,
  type Context,
  context,
  type Span,
  type SpanKind,
  SpanStatusCode,
  trace,
  TraceFlags,
} from "@opentelemetry/api";
import { ATTR } from "./attributes.ts";
import { now } from "./clock.ts";
import { announceTrace, withTraceListener } from "./context/current_trace.ts";
import { encodeLabels, type Labels, labelsIn, NO_LABELS } from "./context/labels.ts";
import { innerErrors, stackWithCauses } from "./error_chain.ts";
import { endAtExit, type Ending, listenForExit, markEnded } from "./export/exit/exit.ts";
import { type Scope, withScope } from "./scope.ts";
import { chosenSession } from "./context/session.ts";
import { type Cleaned, cleanedParts } from "./values/cleaned.ts";
import { type Encoded, encodeJson, encodeText } from "./values/encode.ts";
import { describeError } from "./warn.ts";

/** The error of a span that the end of its process cut short. */
export const CUT_SHORT = "the process ended before this finished";

/** A span that this library writes: its values are masked and bounded, and it ends once. */
export class SpanRecorder {
  readonly span: Span;
  readonly scope: Scope;
  /** The context in which this span is the current one. */
  readonly context: Context;
  readonly #cleaned: Required<Cleaned> = { attributes: {}, texts: new Set() };
  #truncated: string[] | undefined;

  constructor(
    scope: Scope,
    name: string,
    attributes: Attributes,
    { kind, parent = context.active() }: { kind?: SpanKind; parent?: Context } = {},
  ) {
    this.scope = scope;
    // The first call starts a thread, and that time must not count as part of this span.
    if (scope.ownProvider) listenForExit();
    this.span = scope.tracer.startSpan(name, { kind, startTime: now() }, parent);
    const inside = withScope(trace.setSpan(parent, this.span), scope);
    this.context = withTraceListener(
      scope.rerun?.enter(inside, { name, attributes, kind }) ?? inside,
      scope.onTrace,
    );
    this.set({ [ATTR.session]: chosenSession(parent) });
    this.#setLabels(labelsIn(parent));
    this.set(attributes);
    cleanedParts.set(this.span, this.#cleaned);
    this.atExit((ending) => {
      if (ending !== "done") this.failWith(CUT_SHORT);
      this.end();
    });
    if (this.span.spanContext().traceFlags & TraceFlags.SAMPLED) announceTrace(this.context);
  }

  #setLabels(labels: Labels): void {
    if (labels === NO_LABELS || !this.open) return;
    const { attributes, truncated } = encodeLabels(labels, this.scope.capture);
    this.set(attributes);
    Object.assign(this.#cleaned.attributes, attributes);
    for (const key of truncated) this.markTruncated(key);
  }

  /** Sets how the span ends if the process ends first. Other providers no longer export by then. */
  atExit(end: (ending: Ending) => void): void {
    if (this.scope.ownProvider && this.open) endAtExit(this, end);
  }

  /** False once ended, and for a span that the sampler dropped. */
  get open(): boolean {
    return this.span.isRecording();
  }

  /** Whether values would be kept, and so are worth preparing. */
  get capturing(): boolean {
    return this.scope.capture.captureContent && this.open;
  }

  /** Sets names, ids and counts. Undefined values are left out. */
  set(attributes: Attributes): void {
    if (!this.open) return;
    for (const key in attributes) {
      const value = attributes[key];
      if (value !== undefined) this.span.setAttribute(key, value);
    }
  }

  /** Records a value as JSON. */
  setJson(key: string, value: unknown): void {
    if (this.capturing) this.setEncoded(key, encodeJson(value, key, this.scope.capture));
  }

  /** Records plain text. */
  setText(key: string, value: string): void {
    if (this.capturing) this.setEncoded(key, encodeText(value, key, this.scope.capture));
  }

  /** Records text that needs no more masking. */
  setEncoded(key: string, { text, partial }: Encoded): void {
    this.span.setAttribute(key, this.#cleaned.attributes[key] = text);
    if (partial) this.markTruncated(key);
  }

  /** Lists `key` among the shortened attributes. */
  markTruncated(key: string): void {
    if (this.#truncated?.includes(key)) return;
    this.span.setAttribute(ATTR.truncated, this.#truncated = [...this.#truncated ?? [], key]);
  }

  /** Adds an event, whose values need no more masking. */
  event(name: string, attributes: Attributes = {}): void {
    if (!this.open) return;
    for (const value of Object.values(attributes)) this.#cleaned.texts.add(String(value));
    this.span.addEvent(name, attributes, now());
  }

  /** Marks the span as failed, with a message that needs no more masking. */
  failWith(message: string): void {
    if (!this.open) return;
    this.#cleaned.texts.add(message);
    this.span.setStatus({ code: SpanStatusCode.ERROR, message });
  }

  /** Marks the span as failed by a thrown value. */
  fail(error: unknown): void {
    if (!this.open) return;
    const { type, message, text } = describeError(error);
    const inner = innerErrors(error);
    const clean = (key: string, value?: string): string | undefined =>
      value && this.capturing ? encodeText(value, key, this.scope.capture).text : undefined;
    const said = clean(ATTR.exceptionMessage, (message + inner).trim());
    const trace = clean(ATTR.exceptionStack, stackWithCauses(error));
    this.span.setAttribute("error.type", type);
    this.event("exception", {
      "exception.type": type,
      ...said && { [ATTR.exceptionMessage]: said },
      ...trace && { [ATTR.exceptionStack]: trace },
    });
    this.failWith(clean(ATTR.exceptionMessage, text + inner) ?? type);
  }

  /** Ends the span, unless it has ended. */
  end(): void {
    markEnded(this);
    if (this.open) this.span.end(now());
  }
}
