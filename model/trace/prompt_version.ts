import { createHash } from "node:crypto";
import { type Message, systemPrompt } from "../messages/messages.ts";
import { UUID } from "../text/uuid.ts";

const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*";
/** What a template fills in anew for each run: dates, times of day and UUIDs. */
const FILLED_IN = new RegExp(
  [
    String.raw`\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?`,
    String.raw`\b\d\d?/\d\d?/\d{4}\b`,
    String.raw`\b\d\d?:\d\d:\d\d(?:\s?[AP]M)?`,
    String.raw`\b(?:[A-Z][a-z]+,? )?(?:${MONTH} \d\d?,? |\d\d? ${MONTH},? )\d{4}\b`,
    String.raw`\b${UUID}\b`,
  ].join("|"),
  "g",
);
const REMEMBERED_LENGTH = 100_000;

/** One run after another has the same prompt. */
let latest = { text: "", version: "" };

/**
 * Eight hex digits that name the system prompt among a call's messages, if there is one.
 *
 * @example
 * promptVersion(inputMessages(span)); // "3fa85f64"
 */
export function promptVersion(messages: readonly Message[]): string | undefined {
  const text = systemPrompt(messages);
  if (text === "") return undefined;
  if (text === latest.text) return latest.version;
  const hash = createHash("sha256").update(text.replace(FILLED_IN, "*"));
  const version = hash.digest("hex").slice(0, 8);
  if (text.length <= REMEMBERED_LENGTH) latest = { text, version };
  return version;
}
