import { asArray, asString, isRecord, parseIfJson } from "../text/json.ts";
import type { Attributes, Span } from "../span/span.ts";
import type { Convention } from "./convention.ts";
import { textAt } from "./values.ts";

/** The attributes of graph runs, as this project's library and Python's nodestep write them. */
export const NODESTEP = {
  graphName: "nodestep.graph.name",
  diagram: "nodestep.graph.mermaid",
  thread: "nodestep.thread_id",
  runId: "nodestep.run_id",
  branch: "nodestep.branch_id",
  resuming: "nodestep.resuming",
  resume: "nodestep.resume",
  input: "nodestep.input",
  status: "nodestep.status",
  before: "nodestep.state.before",
  /** For a node that a Send reached, this is the state without the Send's payload. */
  shared: "nodestep.state.shared",
  after: "nodestep.state.after",
  nodeName: "nodestep.node.name",
  mermaidId: "nodestep.node.mermaid_id",
  step: "nodestep.step",
  taskId: "nodestep.task_id",
  update: "nodestep.update",
  truncated: "nodestep.truncated",
} as const;

const INTERRUPT = "nodestep.interrupt";
const CANCELLED = "nodestep.cancelled";
const RUN_KEYS = [
  NODESTEP.status,
  NODESTEP.diagram,
  NODESTEP.runId,
  NODESTEP.input,
  NODESTEP.resuming,
];

export const nodestep: Convention = {
  keys: { input: [NODESTEP.input, NODESTEP.resume], output: [NODESTEP.update, NODESTEP.after] },
  kind({ attributes }) {
    if (attributes.has(NODESTEP.nodeName)) return "node";
    for (const key of RUN_KEYS) if (attributes.has(key)) return "run";
  },
};

export type Outcome = "completed" | "paused" | "stopped" | "failed";

const OUTCOMES = new Map<unknown, Outcome>([
  ["completed", "completed"],
  ["paused", "paused"],
  ["interrupted", "paused"],
  ["cancelled", "stopped"],
  ["failed", "failed"],
  ["error", "failed"],
]);

/** How a run span says that it ended. */
export function runOutcome(span: Span): Outcome | undefined {
  const status = span.attributes.get(NODESTEP.status);
  if (status !== undefined) return OUTCOMES.get(status);
  return span.events.some((event) => event.name === INTERRUPT) ? "paused" : undefined;
}

export function runSpanName(graphName: string): string {
  return `nodestep.graph ${graphName}`;
}

export function isResuming(span: Span): boolean {
  return span.attributes.get(NODESTEP.resuming) === true;
}

/**
 * Whether a node was given a state and returned nothing, not even `null`. If a run paused without a
 * question, such a node is the one whose child graph reached a breakpoint.
 */
export function neverReturned({ attributes }: Span): boolean {
  return attributes.has(NODESTEP.before) && !attributes.has(NODESTEP.update);
}

export function wasCancelled(span: Span): boolean {
  return span.events.some((event) => event.name === CANCELLED);
}

/** The attributes whose values the sender shortened. */
export function shortenedKeys(attributes: Attributes): string[] {
  return asArray(attributes.get(NODESTEP.truncated)).flatMap((key) => asString(key) ?? []);
}

/** A question that a run paused on. */
export interface Interrupt {
  key: string | null;
  id: string | null;
  node: string | null;
  taskId: string | null;
  /** JSON text, unless it was cut. */
  payload: string | null;
  shortened: boolean;
}

export function readInterrupts(span: Span): Interrupt[] {
  return span.events.filter((event) => event.name === INTERRUPT).map(({ attributes }) => {
    const field = (name: string) => textAt(attributes, `${INTERRUPT}.${name}`) ?? null;
    return {
      key: field("key"),
      id: field("id"),
      node: field("node"),
      taskId: field("task_id"),
      payload: field("payload"),
      shortened: shortenedKeys(attributes).length > 0,
    };
  });
}

/** A tool's result without the `{"result": …}` around it, in which JSON text is escaped twice. */
export function unwrapResult(value: unknown): unknown {
  if (!isRecord(value) || Object.keys(value).join() !== "result") return value;
  return typeof value.result === "string" ? parseIfJson(value.result) : value.result;
}
