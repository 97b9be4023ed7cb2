import type { Attributes } from "@opentelemetry/api";
import { WorkSpan } from "../agents/work.ts";

/** The name under which `withSpan` records a verdict. */
export const VERDICT_NAME = "eval";

/**
 * Records the work's result as a verdict. That may be a boolean, a number or `{ passed, score }`.
 */
export class VerdictSpan extends WorkSpan {
  protected override recordOutput(value: unknown): void {
    super.recordOutput(value);
    const { passed, score } = typeof value === "object"
      ? Object(value)
      : { passed: value, score: value };
    const { attributes: own } = this.recorder.span as { attributes?: Attributes };
    this.recorder.set({
      "eval.passed": own?.["eval.passed"] ?? (typeof passed === "boolean" ? passed : undefined),
      "eval.score": own?.["eval.score"] ?? (Number.isFinite(score) ? score : undefined),
    });
  }
}
