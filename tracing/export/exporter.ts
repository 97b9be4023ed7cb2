import { type ExportResult, ExportResultCode } from "@opentelemetry/core";
import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace-base";

/** One attempt to deliver some spans. */
export interface Delivery {
  /** Aborted when nobody waits for the attempt any longer. */
  signal: AbortSignal;
  /** Reports that the attempt is making progress, so that a flush keeps waiting. */
  progress(): void;
  /** Whether connecting may take the whole timeout, although it keeps the process from exiting. */
  mayHoldProcess?(): boolean;
}

/** Takes a function that blocks until a delivery has succeeded, or throws. */
export type Defer = (wait: () => void) => void;

/** A place that spans go to. The functions of `exporters` make them. */
export interface Exporter {
  /** The exporter's name in warnings. */
  readonly name: string;
  /** Whether `send` may be called while an earlier call is under way. */
  readonly allowsParallel?: boolean;
  /** Delivers finished spans, or rejects. */
  send(spans: ReadableSpan[], delivery: Delivery): Promise<void>;
  /** Tells the viewer of spans that are still open. Resolves to false if this is not the viewer. */
  announce?(spans: ReadableSpan[], delivery: Delivery): Promise<boolean>;
  /** The base URL of the viewer's pages. Undefined if the receiver is known to be no viewer. */
  viewerAddress?(): string | undefined;
  /**
   * Delivers spans without the event loop, for a process that is about to die. It may hand the
   * waiting to `defer`, so that the next request is under way meanwhile.
   */
  sendNow?(spans: ReadableSpan[], defer: Defer): void;
  /** Takes the scores of `score()` to the same place. Without it, they do not go there. */
  readonly scores?: Exporter;
  /** Whether losing spans is expected, as when no viewer runs, and so not worth a warning. */
  isOptional?(): boolean;
  /** Releases the exporter's resources. */
  close?(): Promise<void>;
}

/** A failed delivery. Its `kind` says whether another attempt could succeed. */
export class DeliveryError extends Error {
  /**
   * - `down`: the connection was refused or closed.
   * - `stalled`: connecting stood still, and was broken off before the timeout.
   * - `silent`: the timeout passed.
   * - `busy`: the receiver asks for another try.
   * - `tooLarge`: it may take the spans in smaller requests.
   * - `refused`: it will never take them.
   */
  readonly kind: "down" | "stalled" | "silent" | "busy" | "tooLarge" | "refused";
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;
  /** How many spans were lost, if not all. */
  readonly lost: number | undefined;

  constructor(
    kind: DeliveryError["kind"],
    message: string,
    details: { status?: number; retryAfterMs?: number; lost?: number } = {},
  ) {
    super(message);
    this.kind = kind;
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
    this.lost = details.lost;
  }
}

/** Whether a delivery that failed with `error` could succeed later, unchanged. */
export function isRetryable(error: unknown): error is DeliveryError {
  return error instanceof DeliveryError && error.kind !== "refused" && error.kind !== "tooLarge";
}

/** Accepts one of this library's exporters, or one of OpenTelemetry's. */
export function asExporter(given: Exporter | SpanExporter): Exporter {
  if (typeof (given as Exporter)?.send === "function") return given as Exporter;
  const standard = given as SpanExporter;
  if (typeof standard?.export !== "function") {
    throw new TypeError(
      `Cannot export to this ${typeof given}: pass an exporter, such as exporters.jsonl()`,
    );
  }
  return {
    name: standard.constructor.name,
    send: (spans) =>
      new Promise((resolve, reject) =>
        standard.export(spans, ({ code, error }) => {
          if (code === ExportResultCode.SUCCESS) resolve();
          else reject(error ?? new Error("the exporter failed"));
        })
      ),
    // An exporter that writes to the console or to a file finishes without the event loop.
    sendNow(spans): void {
      let result: ExportResult | undefined;
      standard.export(spans, (reported) => result = reported);
      if (result?.code === ExportResultCode.SUCCESS) return;
      throw result?.error ?? new Error("the process ended before they were sent");
    },
    close: () => standard.shutdown(),
  };
}
