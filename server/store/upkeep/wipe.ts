// SQLite leaves the bytes of a deleted value where they were, until the file is written anew.
import { QUICK_REWRITE_BYTES } from "../file/database_file.ts";
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";

/** The parts of a store that wiping needs. */
interface Store {
  database: Database;
  indexer: { checkpoint(): Promise<void> };
}

/** Marks the file for a wipe, in a commit that removes users' text. The mark outlasts a restart. */
export function markForWipe(database: Database, write: Deno.AtomicOperation): Deno.AtomicOperation {
  return database.file ? write.set(keys.unwiped, null) : write;
}

/** Rewrites the file if anything was deleted since the last wipe. `onStart` is given its size. */
export async function wipe(
  { database, indexer }: Store,
  onStart?: (bytes: number) => void,
): Promise<void> {
  const { file } = database;
  const mark = file && await database.get(keys.unwiped).catch(database.unlessDamaged);
  if (!file || !mark?.versionstamp) return;
  onStart?.(await file.usedBytes());
  // A trace's stored row has the text of its notes until a checkpoint replaces it.
  await indexer.checkpoint();
  if (await file.rewrite()) {
    await database.commit(database.atomic().check(mark).delete(keys.unwiped));
  }
}

/** If this wipe fails or is interrupted, the mark stays, and the next server wipes the file. */
export async function wipeBeforeClosing(store: Store): Promise<void> {
  await wipe(store, (bytes) => {
    if (bytes > QUICK_REWRITE_BYTES) console.error("Wiping deleted text from the database file…");
  }).catch(({ message }: Error) =>
    console.error(`Deleted text may be left in the file. ${message}`)
  );
}
