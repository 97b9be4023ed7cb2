import { warnOnce } from "../../warn.ts";
import type { DeliveryError, Exporter } from "../exporter.ts";

const NO_ANSWER = "no answer came in time";

/** Warns about one exporter's problems, once for each kind. */
export class DeliveryWarnings {
  readonly #exporter: Exporter;
  readonly #noun: string;
  #delay: "untold" | "told" | "over" = "untold";

  constructor(exporter: Exporter, noun: string) {
    this.#noun = noun;
    this.#exporter = exporter;
  }

  /** Warns that spans were refused, or did not fit in the queue. */
  lost(count: number, cause: string): void {
    const { name } = this.#exporter;
    this.#warn(
      "loss",
      `lost ${
        this.#counted(count)
      } for ${name}: ${cause} (setBackgroundTimeout losses are not reported)`,
    );
  }

  /** Warns that spans are still queued after a flush or a long outage. */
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

  /**
   * Warns that the queue was dropped, unless `delayed` has already warned that this could happen.
   */
  gaveUp(count: number, cause?: DeliveryError): void {
    if (count === 0 || this.#delay === "told") return;
    if (cause && cause.kind !== "silent") return this.lost(count, cause.message);
    const { name } = this.#exporter;
    this.#warn(
      "loss",
      `may have lost ${this.#counted(count)} for ${name}: ${cause?.message ?? NO_ANSWER}`,
    );
  }

  /** Notes that the receiver accepts spans again. */
  delivered(): void {
    if (this.#delay === "told") this.#delay = "over";
  }

  /** Warns that a span was shortened to fit the receiver's limit. */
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
