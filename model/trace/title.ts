import type { Summary } from "./summary.ts";

/** JSON with no value in it, such as `{}` or `{"messages": []}`. */
const HOLLOW = /^[[{](?:[[\]{}, ]|"[^"]*": |""|null)*$/;

/** What a trace is called: its question, else the name of its root span. */
export function traceTitle(
  { input, name, traceId }: Pick<Summary, "input" | "name" | "traceId">,
): string {
  if (input === null) return name || traceId;
  return HOLLOW.test(input) ? `${name} ${input}` : input;
}
