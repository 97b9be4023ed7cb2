import { z } from "zod";
import {
  parseJournalBlocks,
  parseJournalCall,
  UNKNOWN_SESSION,
} from "../../model/journal/journal.ts";
import { parseInput, sessionName } from "../../model/text/input.ts";
import type { AddressedNote } from "../../model/notes/notes.ts";
import { parseAnnotation } from "../../model/notes/notes_input.ts";
import { putJournalBlocks, putJournalCall } from "../store/attachments/journal.ts";
import { addAnnotations } from "../store/notes/notes.ts";
import type { Store } from "../store/store.ts";
import type { SpanPool } from "./span_pool.ts";

const JOURNAL_WRITES_AT_ONCE = 32;
const NOTES_HELD = 500;

const journalLine = z.object({
  version: z.literal(1),
  type: z.enum(["manifest", "blocks", "call"]),
  session_id: sessionName.nullish(),
  blocks: z.unknown().optional(),
  call: z.unknown().optional(),
});

/** Stores what a file holds beside spans: NOOA's message journal, and notes. */
export class SideRecords {
  readonly #writes: Promise<void>[] = [];
  readonly #notes: AddressedNote[] = [];

  constructor(private readonly store: Store, private readonly spans: SpanPool) {}

  /** @throws {InvalidInputError} */
  async addJournal(value: unknown): Promise<void> {
    const line = parseInput("journal record", journalLine, value);
    if (line.type === "manifest") return;
    const call = line.type === "call" ? parseJournalCall(line.call) : null;
    const session = line.session_id ?? call?.session_id ?? UNKNOWN_SESSION;
    const write = call
      ? putJournalCall(this.store, session, call)
      : putJournalBlocks(this.store, session, parseJournalBlocks(line.blocks));
    // Writes that are under way together share their commits. Whoever waits next gets the error.
    write.catch(() => {});
    if (this.#writes.push(write) > JOURNAL_WRITES_AT_ONCE) await this.#writes.shift();
  }

  /** @throws {InvalidInputError} */
  async addAnnotation(value: unknown): Promise<void> {
    if (this.#notes.push(parseAnnotation(value)) >= NOTES_HELD) await this.flush();
  }

  async flush(): Promise<void> {
    await Promise.all(this.#writes.splice(0));
    if (this.#notes.length === 0) return;
    // A note whose trace is stored need not wait for it.
    await this.spans.flush();
    await addAnnotations(this.store, this.#notes.splice(0));
  }
}
