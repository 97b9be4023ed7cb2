import { counted } from "../text/format.ts";

export function describeDamaged(traces: number): string {
  return `${counted(traces, "trace")} could not be searched, because the database is damaged. ` +
    '"nodeartifact backup FILE" saves what can be read.';
}
