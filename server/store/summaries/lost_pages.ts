import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { blockOf } from "../spans/block.ts";
import type { PageBounds } from "./page_format.ts";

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
