import { closeSync, existsSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { isFileDamaged, salvageRows } from "../../server/store/file/salvage.ts";
import { copyDatabase } from "../../server/store/file/snapshot.ts";
import { Store } from "../../server/store/store.ts";
import { migrationProgress } from "../shared/migration_progress.ts";
import { temporary } from "./temporary.ts";

/** Opens the database that a command names. Without `create`, it has to exist. */
export function openStore(
  database: string,
  { create = false, isSalvaged = false } = {},
): Promise<Store> {
  if (!create) assertExists(database);
  return Store.open(database, { isSalvaged, onMigration: migrationProgress() });
}

/**
 * Opens a database for reading. Deno KV cannot open a read-only or damaged file, so it is given a
 * copy of one. With `readsAll`, the whole file is checked for damage first.
 */
export async function openForReading(
  database: string,
  { readsAll }: { readsAll: boolean },
): Promise<{ store: Store; isSalvaged: boolean } & AsyncDisposable> {
  assertExists(database);
  await using stack = new AsyncDisposableStack();
  const folder = await Deno.makeTempDir({ prefix: "nodeartifact-" });
  stack.use(temporary(folder));
  let location = database;
  const isFile = !isUrl(database) && Deno.statSync(database).isFile;
  if (isFile && !isWritable(database)) {
    location = `${folder}/copy.db`;
    await copyDatabase(database, location);
  }
  const isSalvaged = isFile && isFileDamaged(location, readsAll ? "all" : "Deno's tables");
  if (isSalvaged) {
    await salvageRows(location, `${folder}/salvaged.db`);
    location = `${folder}/salvaged.db`;
  }
  const store = stack.adopt(await openStore(location, { isSalvaged }), (store) => store.close());
  return Object.assign(stack.move(), { store, isSalvaged });
}

export function isUrl(database: string): boolean {
  return /^https?:/.test(database);
}

export function assertExists(database: string): void {
  if (!isUrl(database) && !existsSync(database)) {
    throw new Error(`There is no database at ${database}.`);
  }
}

/** SQLite also makes files beside the database. Deno's `access` does not see a read-only disk. */
function isWritable(file: string): boolean {
  try {
    closeSync(openSync(file, "r+"));
    Deno.removeSync(Deno.makeTempFileSync({ dir: dirname(file) }));
    return true;
  } catch {
    return false;
  }
}
