// What the server tells the graph view. The outline is small enough to send for every step, and a
// step's values and a call's messages follow when they are shown.
import type {
  Interrupt,
  SpanError,
  SpanMessages,
  SpanType,
  Value,
} from "../../model/reading/mod.ts";
import type { Run } from "../../model/run/run.ts";
import type { StepValues } from "../../model/run/step_values.ts";
import type { Step } from "../../model/run/steps.ts";
import type { Status } from "../../model/trace/summary.ts";
import type { Heading } from "../trace/heading.tsx";

export interface StepOutline extends Omit<Step, "interrupts" | "error" | "calls" | "childRuns"> {
  /** This is `node`, except in an inferred graph, where a step may be a call or an agent. */
  type: SpanType;
  /** The names of the tools that the step called, or else of its models. */
  hint: string;
  /** The step began, and its end never arrived. */
  abandoned?: boolean;
}

export interface RunOutline extends
  Pick<
    Run,
    "graphName" | "diagram" | "inferred" | "live" | "status" | "currentNode" | "endEdges"
  > {
  steps: StepOutline[];
  /** The run's own interrupts and error, unless a step already shows them. */
  interrupts: Interrupt[];
  error: SpanError | null;
}

export interface CallOutline {
  spanId: string;
  type: "model" | "tool";
  name: string;
  /** A tool call with its arguments, or a model's name. */
  title: string;
  /** The start of a tool's result. */
  result: string | null;
  error: string | null;
  status: Status;
  durationMs: number | null;
  inputTokens: number | null;
  outputTokens: number | null;
  cost: number | null;
  costUpperBound?: boolean;
}

export interface ChildRun {
  spanId: string;
  name: string;
  question: string | null;
  status: Status;
}

export interface StepDetail extends Pick<Step, "spanId" | "interrupts" | "error"> {
  values: StepValues;
  /** A step with many calls sends only the first ones and those that failed, unless asked for all. */
  calls: CallOutline[];
  callCount: number;
  childRuns: ChildRun[];
}

export interface CallDetail {
  messages: SpanMessages;
  input: Value | null;
  output: Value | null;
}

/** The data of a trace's `spans` event. */
export interface LiveUpdate {
  spans: number;
  heading: Heading;
  graph: RunOutline | null;
}
