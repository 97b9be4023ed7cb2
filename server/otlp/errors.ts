/** A body that is not OTLP. The message names the cause and is meant for the sender. */
export class OtlpError extends Error {
  override name = "OtlpError";
}

/** How many arrays and key-value lists may enclose a value. */
export const MAX_VALUE_DEPTH = 100;

export function checkDepth(depth: number): void {
  if (depth > MAX_VALUE_DEPTH) {
    throw new OtlpError(`a value is nested deeper than the limit of ${MAX_VALUE_DEPTH} levels`);
  }
}
