// What a user asks to share, from the page, the API or the command line.
import { formatCount } from "../text/format.ts";

/** What can be left out of a shared file, with its name and what that covers. */
export const PARTS = {
  content: {
    name: "Content",
    covers: "Messages, states, arguments, results, error texts, comments, and the three below. " +
      "Names, the graph, times, tokens, costs, the thread id and the notes' scores stay.",
  },
  files: { name: "Images and files", covers: "Those that are embedded in messages and values." },
  logs: { name: "Logs", covers: "All log records, with any messages that were sent as logs." },
  resource: {
    name: "Resource attributes",
    covers: "The sender's host, process and environment. The service's name stays.",
  },
  notes: { name: "Notes", covers: "Scores, labels and comments, with their authors." },
} as const;

export type Part = keyof typeof PARTS;

export const SHARE_LIMITS = {
  runs: 1000,
  spans: 50_000,
  /** Of the traces as OTLP JSON. */
  jsonBytes: 256 * 2 ** 20,
  /** Of the file's data, which has each repeated text once, before and after gzip. */
  dataBytes: 128 * 2 ** 20,
  packedBytes: 32 * 2 ** 20,
  masks: 100,
  maskLength: 500,
} as const;

/** Anything shorter is found by chance all over a trace. */
const SHORTEST_MASK_BYTES = 3;

export interface ShareRequest {
  /** One trace, or the two of a comparison, by their ids or the starts of those. */
  traces: string[];
  thread?: string;
  leaveOut: Part[];
  masks: string[];
}

export class ShareError extends Error {
  override name = "ShareError";
}

/**
 * Checks a request. What is not understood is refused, since a misspelt field would share what was
 * meant to be left out.
 *
 * @throws {ShareError}
 */
export function readShareRequest(sent: unknown): ShareRequest {
  const { traces = [], thread, leaveOut = [], masks = [], ...others } = Object(sent);
  const [stray] = Object.keys(others);
  if (stray !== undefined) {
    throw new ShareError(`There is no field "${stray}". Use traces, thread, leaveOut and masks.`);
  }
  const ids = textsOf("traces", traces);
  const isOfThread = typeof thread === "string" && ids.length === 0;
  if (!isOfThread && (thread !== undefined || ids.length < 1 || ids.length > 2)) {
    throw new ShareError("Name one trace, two traces to compare, or a thread.");
  }
  return { traces: ids, thread, leaveOut: readParts(leaveOut), masks: readMasks(masks) };
}

function textsOf(field: string, sent: unknown): string[] {
  if (Array.isArray(sent) && sent.every((item) => typeof item === "string")) return sent;
  throw new ShareError(`${field} must be a list of texts.`);
}

function readParts(sent: unknown): Part[] {
  const [named, known] = [textsOf("leaveOut", sent), Object.keys(PARTS) as Part[]];
  const stray = named.find((name) => !Object.hasOwn(PARTS, name));
  if (stray === undefined) return known.filter((part) => named.includes(part));
  throw new ShareError(`Cannot leave out "${stray}". Choose from ${known.join(", ")}.`);
}

function readMasks(sent: unknown): string[] {
  const masks = [...new Set(textsOf("masks", sent).map((text) => text.toWellFormed().trim()))];
  if (masks.length > SHARE_LIMITS.masks) {
    throw new ShareError(`At most ${SHARE_LIMITS.masks} texts can be masked.`);
  }
  for (const mask of masks) {
    if (new TextEncoder().encode(mask).length < SHORTEST_MASK_BYTES) {
      throw new ShareError(`"${mask}" is too short to mask. Give at least three letters.`);
    }
    if (mask.length > SHARE_LIMITS.maskLength) {
      throw new ShareError(
        `A text to mask has ${formatCount(mask.length)} characters, and the limit is ` +
          `${SHARE_LIMITS.maskLength}. Mask it in parts, or leave out the content.`,
      );
    }
  }
  return masks;
}

/** The texts to mask in a field or a file, which has one on each line. */
export function maskLines(text: string): string[] {
  return text.split(/[\r\n]+/).filter((line) => line.trim());
}

/** The placeholder for a masked text. It is one word, so it is valid in JSON, URLs and Mermaid. */
export function placeholder(index: number): string {
  return `MASKED_${index + 1}`;
}
