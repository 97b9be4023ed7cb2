import { type Context, SpanStatusCode } from "@opentelemetry/api";
import { ATTR } from "../attributes.ts";
import { recordResultTypes, recordValue } from "../calls/value.ts";
import { controlFlow } from "../control_flow.ts";
import { startZeroConfig } from "../enable_tracing.ts";
import { traceInstalledClasses } from "../langchain/discovery.ts";
import type { Observer } from "../observe/observe.ts";
import type { SpanRecorder } from "../span_recorder.ts";
import { activeScope, type InstrumentOptions, openScope, type Scope } from "../scope.ts";
import type { Interceptor } from "../rerun_hooks.ts";
import { Snapshot } from "../values/encode.ts";
import { countOf, LeftOut } from "../values/marks.ts";
import { isReading } from "../values/reading.ts";
import { guarded } from "../warn.ts";
import type { MethodSource } from "./method_source.ts";

/** A generator's older items are dropped when they take this many times `maxValueBytes`. */
const MAX_KEPT_VALUES = 4;

/** The scope for a method call or a piece of work; undefined if it is not to be traced. */
export function workScope(options: InstrumentOptions): Scope | undefined {
  if (isReading()) return undefined;
  if (!options.tracerProvider && !activeScope()) startZeroConfig();
  const scope = openScope(options);
  if (scope) traceInstalledClasses();
  return scope;
}

/** Ends the span of a method call or a piece of work with its output, or with its error. */
export class WorkSpan implements Observer {
  readonly context: Context;
  readonly mayShareResult: boolean;
  intercept: Interceptor | undefined;
  /**
   * How the work delivers its result, such as `promise`. Only work that a rerun answers has this.
   */
  forms: Set<string> | undefined;
  protected readonly recorder: SpanRecorder;
  #items: unknown[] | undefined;
  /** Roughly the size of the items. */
  #bytes = 0;

  constructor(recorder: SpanRecorder, { mayShareResult }: MethodSource) {
    this.mayShareResult = mayShareResult;
    this.recorder = recorder;
    this.context = recorder.context;
  }

  /** Records one fact about the result's form, which a rerun needs and the JSON does not show. */
  noteForm(form: string): void {
    if (!this.forms || this.forms.has(form)) return;
    this.recorder.set({ [ATTR.resultForm]: [...this.forms.add(form)] });
  }

  yielded(item: unknown): void {
    this.noteForm("stream");
    if (!this.recorder.capturing) return;
    const { capture } = this.recorder.scope;
    // A generator may yield one object again and again, changed each time.
    const kept = typeof item === "object" ? new Snapshot(item, ATTR.output, capture) : item;
    const items = this.#items ??= [];
    items.push(kept);
    this.#bytes += sizeOf(kept);
    if (this.#bytes < MAX_KEPT_VALUES * capture.maxValueBytes || items.length < 4) return;
    const dropped = items.splice(1, Math.floor(items.length / 2), undefined);
    items[1] = new LeftOut(dropped.length - 1 + countOf(dropped[0]));
    for (const item of dropped) this.#bytes -= sizeOf(item);
  }

  returned(value: unknown): void {
    const { recorder } = this;
    const items = this.#items;
    const output = items && value !== undefined ? { yielded: items, value } : items ?? value;
    guarded("record a result", () => this.recordOutput(output));
    // A status that the work has set on its own span is kept.
    const { status } = recorder.span as { status?: { code: SpanStatusCode } };
    if (recorder.open && status?.code === SpanStatusCode.UNSET) {
      recorder.span.setStatus({ code: SpanStatusCode.OK });
    }
    recorder.end();
  }

  threw(error: unknown): void {
    if (this.#items) guarded("record a result", () => this.recordOutput(this.#items));
    if (!controlFlow(error)) this.recorder.fail(error);
    this.recorder.end();
  }

  protected recordOutput(value: unknown): void {
    recordValue(this.recorder, "output", value);
    if (this.forms && !this.#items) recordResultTypes(this.recorder, value);
  }
}

/** A lower bound of an item's size in a JSON list. */
function sizeOf(item: unknown): number {
  if (item instanceof LeftOut) return 0;
  return 2 +
    (item instanceof Snapshot ? item.piece.bytes : typeof item === "string" ? item.length : 0);
}
