// LangGraph throws errors to pause or redirect a run. These functions tell those from failures.
import { types } from "node:util";

/** A pause for an answer, a stop between steps, or a command to the parent graph. */
export type ControlFlow = "interrupt" | "drain" | "handover";

/** A question that a paused run waits on. */
export interface Interrupt {
  id?: string;
  value?: unknown;
}

interface Thrown {
  name?: string;
  message?: string;
  is_bubble_up?: boolean;
  interrupts?: Interrupt[];
  command?: unknown;
  lc_error_code?: string;
}

/** Returns the kind of control flow that a thrown value stands for, if any. */
export function controlFlow(error: unknown): ControlFlow | undefined {
  const thrown = error as Thrown;
  // Reading any other thrown value could throw again.
  if (!types.isNativeError(error) || thrown.is_bubble_up !== true) return undefined;
  return thrown.interrupts ? "interrupt" : thrown.command ? "handover" : "drain";
}

/** The questions that an interrupt signal carries. A breakpoint has none. */
export function interruptsOf(error: unknown): Interrupt[] {
  return (error as Thrown).interrupts ?? [];
}

/** The command that a handover signal carries. */
export function handedOverCommand(error: unknown): unknown {
  return (error as Thrown).command;
}

/** Whether `error` only reports that `signal` was aborted. */
export function isAbortOf(signal: AbortSignal | undefined, error: unknown): boolean {
  if (!signal?.aborted) return false;
  const { name, message }: Thrown = Object(error);
  return error === signal.reason || /Abort/.test(`${name}`) || /^Abort/.test(`${message}`);
}

/** Whether `error` refuses a node's result for not being an update at all. */
export function isWrongReturnType(error: unknown): boolean {
  return (Object(error) as Thrown).lc_error_code === "INVALID_GRAPH_NODE_RETURN_VALUE";
}
