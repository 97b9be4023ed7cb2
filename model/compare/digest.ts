import { createHash } from "node:crypto";

const SHORT_TEXT = 64;

/** A short key for a text, so that a map of texts need not keep them. */
export function digest(text: string): string {
  return text.length > SHORT_TEXT ? createHash("sha256").update(text).digest("base64") : text;
}
