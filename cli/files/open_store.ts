import { existsSync } from "node:fs";
import { Store } from "../../server/store/store.ts";
import { migrationProgress } from "../shared/migration_progress.ts";

/** Opens the database that a command names. Without `create`, it has to exist. */
export function openStore(database: string, { create = false } = {}): Promise<Store> {
  if (!create && !/^https?:/.test(database) && !existsSync(database)) {
    throw new Error(`There is no database at ${database}.`);
  }
  return Store.open(database, { onMigration: migrationProgress() });
}
