import { keys } from "../kv/keys.ts";
import { Store } from "../store.ts";
import { visitRows } from "../catalog/scan.ts";
import { isFormat1 } from "./migration.ts";

/**
 * Whether all values in a file match their checksums. A file in format 1 has none, so it passes,
 * and is not migrated.
 */
export async function isIntact(file: string): Promise<boolean> {
  return await isFormat1(file) || await matchesChecksums(file).catch(() => false);
}

async function matchesChecksums(file: string): Promise<boolean> {
  const store = await Store.open(file);
  const { database, blocks } = store;
  try {
    await store.indexer.read((catalog) => visitRows(catalog, { readsTexts: true }, () => {}));
    // Reading a value verifies its checksum. Blocks are verified when they are unpacked, below.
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
