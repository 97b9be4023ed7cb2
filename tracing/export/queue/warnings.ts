import { warnOnce } from "../../warn.ts";
import type { DeliveryError, Exporter } from "../exporter.ts";

const NO_ANSWER = "no answer came in time";

/** Tells the user of one exporter's trouble, once for each kind of it. */
export class DeliveryWarnings {
  readonly #exporter: Exporter;
  readonly #noun: string;
  #delay: "untold" | "told" | "over" = "untold";

  constructor(exporter: Exporter, noun: string) {
    this.#noun = noun;
    this.#exporter = exporter;
  }

  /** Spans were refused, or found no room. */
  lost(count: number, cause: string): void {
    const { name } = this.#exporter;
    this.#warn(
      "loss",
      `lost ${this.#counted(count)} for ${name}: ${cause} (later losses are not reported)`,
    );
  }

  /** Spans are still queued when the user may think that they have arrived. */
  delayed(count: number, cause?: DeliveryError): void {
    if (this.#delay === "untold" && !this.#exporter.isOptional?.()) this.#delay = "told";
    this.#warn(
      "delay",
      `could not yet deliver ${this.#counted(count)} to ${this.#exporter.name}: ${
        cause?.message ?? NO_ANSWER
      } ` +
        `(${this.#noun}s are kept for another try, and lost if the process ends first)`,
    );
  }

  /** The queue was dropped. That needs no second warning if the user has been told to expect it. */
  gaveUp(count: number, cause?: DeliveryError): void {
    if (count === 0 || this.#delay === "told") return;
    if (cause && cause.kind !== "silent") return this.lost(count, cause.message);
    const { name } = this.#exporter;
    this.#warn(
      "loss",
      `may have lost ${this.#counted(count)} for ${name}: ${cause?.message ?? NO_ANSWER}`,
    );
  }

  /** The receiver has taken spans. */
  delivered(): void {
    if (this.#delay === "told") this.#delay = "over";
  }

  /** A span of this size was sent in part. */
  shortened(bytes: number): void {
    this.#warn(
      "size",
      `shortened a span of ${bytes} bytes, which is more than ${this.#exporter.name} takes. ` +
        "Raise the receiver's limit, or lower maxValueBytes",
    );
  }

  #warn(topic: string, message: string): void {
    const about = this.#noun === "span" ? topic : `${this.#noun} ${topic}`;
    if (!this.#exporter.isOptional?.()) warnOnce(`${about} ${this.#exporter.name}`, message);
  }

  #counted(count: number): string {
    return `${count} ${this.#noun}${count === 1 ? "" : "s"}`;
  }
}
