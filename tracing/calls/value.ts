import { ATTR } from "../attributes.ts";
import type { Recording } from "../recording.ts";
import { reading } from "../values/reading.ts";
import { type TypedPath, typedPathsOf } from "../values/result_types.ts";

/** Records where a result holds dates, maps and the like, which a rerun has to restore. */
export function recordResultTypes(recording: Recording, result: unknown): void {
  if (!recording.capturing) return;
  let paths: TypedPath[];
  try {
    paths = reading(() => typedPathsOf(result));
  } catch {
    // A getter has thrown, and the recorded result says so in its place.
    return;
  }
  if (paths.length > 0) recording.setJson(ATTR.resultTypes, paths);
}

/** Records OpenInference's input or output: a string as text, anything else as JSON. */
export function recordValue(recording: Recording, side: "input" | "output", value: unknown): void {
  if (value === undefined || !recording.capturing) return;
  const isText = typeof value === "string";
  recording.set({ [`${side}.mime_type`]: isText ? "text/plain" : "application/json" });
  if (isText) recording.setText(ATTR[side], value);
  else recording.setJson(ATTR[side], value);
}
