import { ATTR } from "../attributes.ts";
import type { Scope } from "../scope.ts";
import { CallSpan, type CallSpanStart } from "./call.ts";
import { recordValue } from "./value.ts";

/** The span of a step that has an input and an output and no more: a runnable or a task. */
export class StepSpan extends CallSpan {
  constructor(scope: Scope, start: CallSpanStart) {
    super(scope, { ...start, attributes: { [ATTR.kind]: "CHAIN", ...start.attributes } });
  }

  /** Records one side of the step. A streamed input is known only after the step has begun. */
  record(side: "input" | "output", value: unknown): void {
    const { toChatMessages } = Object(value);
    // A prompt template's result would otherwise be serialised as a tree of constructor calls.
    const shown = typeof toChatMessages === "function" ? toChatMessages.call(value) : value;
    recordValue(this.recorder, side, shown);
  }

  returned(value: unknown): void {
    this.record("output", value);
    this.end();
  }
}
