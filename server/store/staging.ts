// A span too large for one commit has its block written ahead, under a marker. The commit that
// counts the span removes the marker, so one that remains names what a crash left behind.
import { partsOf } from "./block.ts";
import type { PackedBlock } from "./compression.ts";
import type { Database } from "./database.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";

const PARTS_PER_COMMIT = 12;
/** Far longer than another process could still be writing. */
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

export async function stageBlock(
  database: Database,
  ledger: Ledger,
  block: PackedBlock,
): Promise<number> {
  let id = 0;
  await ledger.transact(({ write, newBlockId }) => {
    write.set(keys.staged(id = newBlockId()), Date.now());
    return true;
  });
  const parts = partsOf(block);
  for (let from = 0; from < parts.length; from += PARTS_PER_COMMIT) {
    const write = database.atomic();
    parts.slice(from, from + PARTS_PER_COMMIT)
      .forEach((part, index) => write.set(keys.part(id, from + index), part));
    await database.commit(write);
  }
  return id;
}

export function adoptStaged(write: Deno.AtomicOperation, id: number, block: PackedBlock): void {
  write.delete(keys.staged(id)).set(keys.filter(id), block.filter);
}

export async function discardStaged(database: Database, id: number): Promise<void> {
  await database.deletePrefix(keys.block(id));
  await database.commit(database.atomic().delete(keys.staged(id)));
}

export async function discardAbandoned(database: Database, now: number): Promise<void> {
  for (const { key, value } of await database.list<number>({ prefix: keys.stagedBlocks })) {
    if (now - value > ABANDONED_AFTER_MS) await discardStaged(database, key[1] as number);
  }
}
