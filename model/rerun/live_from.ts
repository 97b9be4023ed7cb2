import { counted } from "../text/format.ts";
import { RerunError } from "./errors.ts";
import type { Recording } from "./recording/recording.ts";

/** The number of the first model call that is not to be answered from the recording. */
export function firstLiveCall(
  { calls, records }: Recording,
  from: number | string | undefined,
): number | "divergence" | undefined {
  if (from === undefined || from === "divergence") return from;
  const models = records.filter(({ kind }) => kind === "model");
  const count = models.reduce((most, { number }) => Math.max(most, number), 0);
  if (typeof from === "number") {
    if (Number.isInteger(from) && from >= 1 && from <= count + 1) return from;
    throw new RerunError(
      `it has ${counted(count, "model call")}, counted from 1, so none is number ${from}`,
    );
  }
  const step = calls.find(({ name }) => name === from) ??
    calls.find(({ span }) => from.length >= 4 && span.spanId.startsWith(from));
  if (!step) throw new RerunError(`it has no step or span "${from}" to go live from`);
  return models.find(({ time }) => time >= step.span.start)?.number ?? count + 1;
}
