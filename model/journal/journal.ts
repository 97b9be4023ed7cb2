// The records of NOOA's message journal. journal_messages.ts turns them into span attributes.
import { z } from "zod";
import { jsonObject, parseInput, sessionName, spanIdText } from "../text/input.ts";

const hash = z.string().min(1).max(128);
const blocks = z.array(z.object({ hash, content: z.string() }));
const messages = z.array(jsonObject).nullish()
  .transform((list) => list ?? []);

const call = z.object({
  call_id: z.string().max(256),
  session_id: sessionName.nullish(),
  span_id: spanIdText.nullish(),
  ts_start: z.number().nullish(),
  input_skeleton: messages,
  output_messages: messages,
});

/** A piece of text that the calls of a session name by its hash. */
export type JournalBlock = z.infer<typeof blocks>[number];

/** The messages of one model call. Its model, times and tokens are on its span too. */
export type JournalCall = z.infer<typeof call>;

/** The session of a call that was made outside any. */
export const UNKNOWN_SESSION = "unknown";

/**
 * Checks a list of blocks.
 *
 * @throws {InvalidInputError}
 * @example
 * parseJournalBlocks([{ hash: "sha256:2cf2…", content: "hello" }]);
 */
export function parseJournalBlocks(value: unknown): JournalBlock[] {
  return parseInput("journal blocks", blocks, value);
}

/**
 * Checks a call record.
 *
 * @throws {InvalidInputError}
 * @example
 * parseJournalCall({ call_id: "c1", span_id: "00f067aa0ba902b7", input_skeleton: [] });
 */
export function parseJournalCall(value: unknown): JournalCall {
  return parseInput("journal call", call, value);
}
