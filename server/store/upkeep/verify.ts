import { keys } from "../kv/keys.ts";
import { Store } from "../store.ts";
import { visitRows } from "../summaries/scan.ts";
import { isFormat1 } from "./migration.ts";

/** Whether the values in a file match their checksums. Format 1 has none, and stays as it is. */
export async function isIntact(file: string): Promise<boolean> {
  return await isFormat1(file) || await hasChecksums(file).catch(() => false);
}

async function hasChecksums(file: string): Promise<boolean> {
  const store = await Store.open(file);
  const { database, blocks } = store;
  try {
    await store.indexer.read((catalog) => visitRows(catalog, { readsTexts: true }, () => {}));
    // Reading a value checks it, and this also lists the blocks.
    const ids = new Set<number>();
    for await (const { key } of database.scan({ prefix: [] }, { batchSize: 64 })) {
      if (key[0] === keys.blocks[0]) ids.add(key[1] as number);
    }
    await blocks.visit(ids, "text", ({ text }) => text, { skipsDamaged: true });
    return database.damageCount === 0;
  } finally {
    store.abandon();
  }
}
