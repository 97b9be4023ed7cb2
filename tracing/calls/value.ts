import { ATTR } from "../attributes.ts";
import type { SpanRecorder } from "../span_recorder.ts";
import { reading } from "../values/reading.ts";
import { type TypedPath, typedPathsOf } from "../values/result_types.ts";

/** Records where a result holds dates, maps and the like, which a rerun has to restore. */
export function recordResultTypes(recorder: SpanRecorder, result: unknown): void {
  if (!recorder.capturing) return;
  let paths: TypedPath[];
  try {
    paths = reading(() => typedPathsOf(result));
  } catch {
    // A getter has thrown, and the recorded result says so in its place.
    return;
  }
  if (paths.length > 0) recorder.setJson(ATTR.resultTypes, paths);
}

/** Records OpenInference's input or output: a string as text, anything else as JSON. */
export function recordValue(
  recorder: SpanRecorder,
  side: "input" | "output",
  value: unknown,
): void {
  if (value === undefined || !recorder.capturing) return;
  const isText = typeof value === "string";
  recorder.set({ [`${side}.mime_type`]: isText ? "text/plain" : "application/json" });
  if (isText) recorder.setText(ATTR[side], value);
  else recorder.setJson(ATTR[side], value);
}
