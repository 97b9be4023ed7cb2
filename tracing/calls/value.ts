import { ATTR } from "../attributes.ts";
import type { Recording } from "../recording.ts";

/** Records OpenInference's input or output: a string as text, anything else as JSON. */
export function recordValue(recording: Recording, side: "input" | "output", value: unknown): void {
  if (value === undefined || !recording.capturing) return;
  const isText = typeof value === "string";
  recording.set({ [`${side}.mime_type`]: isText ? "text/plain" : "application/json" });
  if (isText) recording.setText(ATTR[side], value);
  else recording.setJson(ATTR[side], value);
}
