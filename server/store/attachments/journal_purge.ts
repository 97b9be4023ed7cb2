// Every step here may be repeated, and their order lets a repeat finish what a crash cut short.
import { Buffer } from "node:buffer";
import { collectHashes } from "../../../model/journal/journal_messages.ts";
import { Pacer } from "../../../model/span/pacer.ts";
import type { Database } from "../kv/database.ts";
import { type Entry, readFrame, unpack, withoutHashes } from "./journal_entry.ts";
import { ALL_FILTERS, journalKeys } from "./journal_keys.ts";
import type { FilterPage } from "./journal_writer.ts";
import { buildFilter } from "../spans/text_filter.ts";
import { markForWipe } from "../upkeep/wipe.ts";

/** About as much as one filter can tell apart. */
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
  if (await isInUse(session)) await sweep(database, pages, deletion);
  else await dropJournal(database, pages);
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

async function sweep(database: Database, pages: Pages, deletion: Deletion): Promise<void> {
  const keys = journalKeys(pages[0].value.session);
  const filters = new Filters();
  const [needed, released] = [new Set<string>(), new Set<string>()];
  const calls = await sift(database, keys.calls, async (spanId, _entry, read) => {
    const stays = !deletion.spanIds.has(spanId);
    const json = await read();
    if (json !== null) collectHashes(JSON.parse(json), stays ? needed : released);
    if (json !== null && stays) filters.add(withoutHashes(json));
    return stays;
  });
  const blocks = await sift(database, keys.blocks, async (hash, { arrived }, read) => {
    // A later block that no call names yet is for a call under way, and will not be sent again.
    const stays = needed.has(hash) || (!released.has(hash) && arrived > deletion.lastArrival);
    if (stays) filters.add(await read() ?? "");
    return stays;
  });
  // The calls go last, because they say which blocks were the deleted spans'.
  await database.deleteRows(blocks);
  await database.deleteRows(calls);
  await replacePages(database, pages, filters.finish());
}

/** The rows, parts included, of the entries that do not stay. */
async function sift(
  database: Database,
  prefix: Deno.KvKey,
  stays: (name: string, entry: Entry, read: () => Promise<string | null>) => Promise<boolean>,
): Promise<{ key: Deno.KvKey }[]> {
  const leaving: { key: Deno.KvKey }[] = [];
  let name: unknown;
  let keep = true;
  for await (const { key, value } of database.scan<Entry>({ prefix }, { batchSize: 64 })) {
    if (key[prefix.length] !== name) {
      name = key[prefix.length];
      const isPart = key.length > prefix.length + 1;
      const read = async (): Promise<string | null> => {
        const frame = isPart ? null : await readFrame(database, key, value);
        return frame && unpack(frame);
      };
      keep = await stays(name as string, value, read);
    }
    if (!keep) leaving.push({ key });
  }
  return leaving;
}

/** The old filters would still tell of the deleted text. Writers touch only the last page. */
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
