// Every step here may be repeated, and their order lets a repeat finish what a crash cut short.
import { Buffer } from "node:buffer";
import type { JournalBlock } from "../../../model/journal/journal.ts";
import { collectHashes } from "../../../model/journal/journal_messages.ts";
import { Pacer } from "../../../model/span/pacer.ts";
import type { Database } from "../kv/database.ts";
import { DiskFullError } from "../kv/errors.ts";
import { type Entry, readFrame, unpack, withoutHashes } from "./journal_entry.ts";
import { ALL_FILTERS, journalKeys } from "./journal_keys.ts";
import { sealBlocks, SEALED_MS } from "./journal_sealed.ts";
import type { FilterPage } from "./journal_writer.ts";
import { buildFilter } from "../spans/text_filter.ts";
import { markForWipe } from "../upkeep/wipe.ts";

/** A filter of more text than this would match nearly any search. */
const TEXT_PER_FILTER = 512 * 1024;

/** What is being deleted of one session. */
export interface Deletion {
  spanIds: Set<string>;
  /** When the last of those spans arrived. */
  lastArrival: number;
}

type Pages = Deno.KvEntry<FilterPage>[];

/** Tells whether any stored trace has spans of a session. */
export type IsInUse = (session: string) => Promise<boolean>;

/** Removes the deleted spans' calls, and the blocks that no other call of their session needs. */
export async function purgeJournal(
  database: Database,
  session: string,
  deletion: Deletion,
  isInUse: IsInUse,
): Promise<void> {
  const pages = await database.list<FilterPage>({ prefix: journalKeys(session).filters });
  if (pages.length === 0) return;
  if (await isInUse(session)) return await deleteCalls(database, pages, deletion);
  await sealIfRunning(database, pages, () => true);
  await dropJournal(database, pages);
}

/** A session that may still be running will name its blocks again, and never send them again. */
async function sealIfRunning(
  database: Database,
  pages: Pages,
  isDeleted: (hash: string) => boolean,
): Promise<void> {
  const { session, arrived } = pages.at(-1)!.value;
  if (Date.now() - arrived > SEALED_MS) return;
  async function* deletedBlocks(): AsyncGenerator<JournalBlock> {
    for await (const { name, read } of scanEntries(database, journalKeys(session).blocks)) {
      const content = isDeleted(name) ? await read() : null;
      if (content !== null) yield { hash: name, content };
    }
  }
  // A full disk must not keep a deletion from making room.
  await sealBlocks(database, session, deletedBlocks()).catch((error) => {
    if (!(error instanceof DiskFullError)) throw error;
  });
}

/** Removes the journals that no span needs and that have not grown since `time`. */
export async function dropUnusedJournals(
  database: Database,
  time: number,
  isInUse: IsInUse,
): Promise<number> {
  const arrivals = new Map<string, number>();
  for await (const { value } of database.scan<FilterPage>({ prefix: ALL_FILTERS })) {
    arrivals.set(value.session, Math.max(value.arrived, arrivals.get(value.session) ?? 0));
  }
  let dropped = 0;
  const pacer = new Pacer();
  for (const [session, arrived] of arrivals) {
    if (pacer.isDue(true)) await pacer.rest();
    if (arrived >= time || await isInUse(session)) continue;
    const pages = await database.list<FilterPage>({ prefix: journalKeys(session).filters });
    if (pages.length === 0 || pages.at(-1)!.value.arrived >= time) continue;
    // First, so that a crash cannot leave the text behind unmarked.
    await database.commit(markForWipe(database, database.atomic()));
    await dropJournal(database, pages);
    dropped++;
  }
  return dropped;
}

async function dropJournal(database: Database, pages: Pages): Promise<void> {
  await database.deletePrefix(journalKeys(pages[0].value.session).all);
  await replacePages(database, pages, []);
}

async function deleteCalls(database: Database, pages: Pages, deletion: Deletion): Promise<void> {
  const keys = journalKeys(pages[0].value.session);
  const filters = new Filters();
  const [needed, released] = [new Set<string>(), new Set<string>()];
  const calls = await rowsToDelete(database, keys.calls, async ({ name: spanId, read }) => {
    const stays = !deletion.spanIds.has(spanId);
    const json = await read();
    if (json !== null) collectHashes(JSON.parse(json), stays ? needed : released);
    if (json !== null && stays) filters.add(withoutHashes(json));
    return stays;
  });
  const blocks = await rowsToDelete(
    database,
    keys.blocks,
    async ({ name: hash, entry: { arrived }, read }) => {
      // A later block that no call names yet is for a call under way, and will not be sent again.
      const stays = needed.has(hash) || (!released.has(hash) && arrived > deletion.lastArrival);
      if (stays) filters.add(await read() ?? "");
      return stays;
    },
  );
  const deleted = new Set(blocks.map(({ key }) => key[keys.blocks.length]));
  if (deleted.size > 0) await sealIfRunning(database, pages, (hash) => deleted.has(hash));
  // The calls go last, because they say which blocks were the deleted spans'.
  await database.deleteRows(blocks);
  await database.deleteRows(calls);
  await replacePages(database, pages, filters.finish());
}

/** A row of an entry. `read` returns the entry's text, or null for a row that is a later part. */
interface EntryRow {
  key: Deno.KvKey;
  name: string;
  entry: Entry;
  read(): Promise<string | null>;
}

async function* scanEntries(database: Database, prefix: Deno.KvKey): AsyncGenerator<EntryRow> {
  const pacer = new Pacer();
  for await (const { key, value: entry } of database.scan<Entry>({ prefix }, { batchSize: 64 })) {
    if (pacer.isDue(true)) await pacer.rest();
    const isPart = key.length > prefix.length + 1;
    const read = async (): Promise<string | null> => {
      const frame = isPart ? null : await readFrame(database, key, entry);
      return frame && unpack(frame);
    };
    yield { key, name: key[prefix.length] as string, entry, read };
  }
}

/** All the rows of the entries for which `stays` returns false. It is asked once for each entry. */
async function rowsToDelete(
  database: Database,
  prefix: Deno.KvKey,
  stays: (row: EntryRow) => Promise<boolean>,
): Promise<{ key: Deno.KvKey }[]> {
  const rows: { key: Deno.KvKey }[] = [];
  let name: string | undefined;
  let isKept = true;
  for await (const row of scanEntries(database, prefix)) {
    if (row.name !== name) [name, isKept] = [row.name, await stays(row)];
    if (!isKept) rows.push({ key: row.key });
  }
  return rows;
}

/**
 * Replaces the filters, since the old ones would still reveal words of the deleted text. Writers
 * change only the last page.
 */
async function replacePages(database: Database, old: Pages, filters: Uint8Array[]): Promise<void> {
  const [{ key: first }, last] = [old[0], old.at(-1)!];
  for (const [index, filter] of filters.entries()) {
    const key = first.with(-1, first.at(-1) as number - 1 - index);
    const write = database.atomic().check({ key, versionstamp: null })
      .set(key, { ...last.value, filters: [filter] });
    // Another process is doing the same.
    if (!(await database.commit(write)).ok) return;
  }
  await database.deleteRows(old.slice(0, -1));
  // If it has grown since it was read, it covers entries that the new filters do not.
  await database.commit(database.atomic().check(last).delete(last.key));
}

class Filters {
  readonly #built: Uint8Array[] = [];
  #text = "";

  add(text: string): void {
    if (this.#text.length >= TEXT_PER_FILTER) this.finish();
    this.#text += `${text}\n`;
  }

  finish(): Uint8Array[] {
    if (this.#text) this.#built.push(buildFilter([Buffer.from(this.#text)]));
    this.#text = "";
    return this.#built;
  }
}
