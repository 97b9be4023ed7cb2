import type { Summary } from "../../model/summary.ts";

/** What a trace is called: its question, else the name of its root span. */
export function traceTitle({ input, name, traceId }: Summary): string {
  return input ?? (name || traceId);
}
