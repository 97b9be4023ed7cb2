import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { COMMIT_BYTES, setParts } from "../kv/parts.ts";
import { blockOf } from "../spans/block.ts";
import { type PageBounds, SECTIONS } from "../catalog/page_format.ts";

const PARTS_PER_READ = 64;

/** The blocks from which the rows of a damaged page can be made again. Some may not exist. */
export async function findBlocks(
  database: Database,
  { minRef, maxRef }: Pick<PageBounds, "minRef" | "maxRef">,
): Promise<number[]> {
  if (minRef > maxRef) return [];
  const range = { start: keys.block(blockOf(minRef)), end: keys.block(blockOf(maxRef) + 1) };
  const found = new Set<number>();
  const add = ({ key }: Deno.KvEntry<unknown>): unknown => found.add(key[1] as number);
  if (await database.visitReadable(range, add, PARTS_PER_READ)) return [...found];
  // Between two damaged places there may be blocks that can still be read by their ids.
  const ids = [...found].sort((a, b) => a - b);
  return ids.length === 0
    ? []
    : Array.from({ length: ids.at(-1)! - ids[0] + 1 }, (_, at) => ids[0] + at);
}

/** The pages up to `lastPage` that are not among those that were read, because their header is damaged. */
export async function findDamagedHeaders(
  database: Database,
  read: ReadonlyMap<number, unknown>,
  lastPage: number,
): Promise<number[]> {
  const missing = Array.from({ length: lastPage }, (_, at) => at + 1)
    .filter((number) => !read.has(number));
  const headers = await database.getReadable(missing.map(keys.page));
  return missing.filter((_, at) => headers[at] === undefined);
}

/**
 * Removes what is left of a damaged page whose rows are stored anew, since it holds their text.
 * Each section has a commit of its own, because a damaged key may not take a write.
 */
export async function removePage(database: Database, number: number): Promise<void> {
  const writes = SECTIONS.map((section) => {
    const write = database.atomic();
    setParts(write, keys.section(section, number), new Uint8Array(), COMMIT_BYTES);
    return write;
  });
  for (const write of [...writes, database.atomic().delete(keys.page(number))]) {
    await database.commit(write).catch(database.unlessDamaged);
  }
}
