// NOOA sends a model call's messages apart from its span, in any order. Each piece is stored as it
// comes, and they are joined on reading.
import { Buffer } from "node:buffer";
import type { JournalBlock, JournalCall } from "../../../model/journal/journal.ts";
import { type CallMessages, collectHashes } from "../../../model/journal/journal_messages.ts";
import type { Database } from "../kv/database.ts";
import { buildFilter, journalFilterTest } from "../spans/text_filter.ts";
import { type PackedEntry, packEntry, withoutHashes, writeRest } from "./journal_entry.ts";
import { ALL_FILTERS, ANY_BLOCK, journalAddresses, journalKeys } from "./journal_keys.ts";
import { openSealedBlocks } from "./journal_sealed.ts";
import {
  BYTES_PER_COMMIT,
  ENTRIES_PER_COMMIT,
  type FilterPage,
  type JournalWriter,
} from "./journal_writer.ts";

/** The parts of a store that its journals need. */
interface Store {
  database: Database;
  journalWriter: JournalWriter;
}

/**
 * Stores the blocks that the session does not have yet. Resolves once they are durable.
 *
 * @example
 * await putJournalBlocks(store, "session-1", parseJournalBlocks(record.blocks));
 */
export async function putJournalBlocks(
  store: Store,
  session: string,
  blocks: readonly JournalBlock[],
): Promise<void> {
  const prefix = journalKeys(session).blocks;
  for (let from = 0; from < blocks.length; from += ENTRIES_PER_COMMIT) {
    const some = blocks.slice(from, from + ENTRIES_PER_COMMIT);
    const stored = await store.database.getValues(some.map(({ hash }) => [...prefix, hash]));
    const fresh = some.filter((_, index) => stored[index] === null);
    while (fresh.length > 0) {
      const packed: PackedEntry[] = [];
      for (let bytes = 0; bytes < BYTES_PER_COMMIT && packed.length < fresh.length;) {
        const { hash, content } = fresh[packed.length];
        packed.push(packEntry([...prefix, hash], content));
        bytes += packed.at(-1)!.entry.bytes.length;
      }
      const text = fresh.splice(0, packed.length).map(({ content }) => content).join("\n");
      await putEntries(store, session, packed, text, ANY_BLOCK);
    }
  }
}

/**
 * Stores a call's messages, in place of any that came with its id before. A call that names no span
 * can never be shown, and is not kept.
 *
 * @example
 * await putJournalCall(store, "session-1", parseJournalCall(record.call));
 */
export async function putJournalCall(
  store: Store,
  session: string,
  call: JournalCall,
): Promise<void> {
  if (!call.span_id) return;
  const messages: CallMessages = { input: call.input_skeleton, output: call.output_messages };
  const key = [...journalKeys(session).calls, call.span_id];
  const json = JSON.stringify(messages);
  const packed = packEntry(key, json);
  packed.entry.call = { id: call.call_id, started: call.ts_start ?? 0 };
  await putEntries(store, session, [packed], withoutHashes(json), call.span_id);
}

/**
 * Returns the hashes of the blocks that a call names and its session lacks. It first restores those
 * that a deletion has sealed.
 */
export async function resolveBlocks(
  store: Store,
  session: string,
  { input_skeleton: input, output_messages: output }: JournalCall,
): Promise<string[]> {
  const named = new Set<string>();
  collectHashes({ input, output }, named);
  const hashes = [...named];
  const prefix = journalKeys(session).blocks;
  const stored = await store.database.getValues(hashes.map((hash) => [...prefix, hash]));
  const missing = hashes.filter((_, index) => stored[index] === null);
  if (missing.length === 0) return missing;
  const restored = await openSealedBlocks(store.database, session, missing);
  await putJournalBlocks(store, session, restored);
  return missing.filter((hash) => !restored.some((block) => block.hash === hash));
}

async function putEntries(
  store: Store,
  session: string,
  entries: PackedEntry[],
  text: string,
  part: string,
): Promise<void> {
  const writer = store.journalWriter;
  if (entries.some(({ rest }) => rest.length > 0)) {
    // The session's page is how the parts are found again if a crash comes before their entry.
    await writer.write({ session, entries: [], filter: null, addresses: [] });
    for (const entry of entries) await writeRest(store.database, entry);
  }
  const addresses = journalAddresses(session, [part]);
  await writer.write({ session, entries, filter: buildFilter([Buffer.from(text)]), addresses });
}

/**
 * For each text, the sessions whose journal may hold it, named as `storedName` names them.
 *
 * @example
 * const [sessions] = await journalCandidates(store, ["refund"], signal);
 */
export async function journalCandidates(
  store: Store,
  texts: readonly string[],
  signal?: AbortSignal,
): Promise<Set<string>[]> {
  // A message is made of several blocks, so each word of a phrase may be in a different filter.
  const searches = texts.map((text) =>
    text.split(/\s+/).map((word) => ({
      mayHold: journalFilterTest(word),
      sessions: new Set<string>(),
    }))
  );
  const words = searches.flat();
  for await (const { value } of store.database.scan<FilterPage>({ prefix: ALL_FILTERS })) {
    signal?.throwIfAborted();
    for (const { mayHold, sessions } of words) {
      if (value.filters.some(mayHold)) sessions.add(value.session);
    }
  }
  return searches.map((ofText) =>
    ofText.map(({ sessions }) => sessions).reduce((all, some) => all.intersection(some))
  );
}
