import { closeSync, openSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { DatabaseFile, SHRINKABLE } from "../file/database_file.ts";
import { COMMIT_ROOM_BYTES, diskOf, releaseReserve } from "../file/reserve.ts";
import { isDamaged } from "../file/salvage.ts";
import { type OpenedKv, storeError, withTimeout } from "./database.ts";
import { DamagedError, UnusableDatabaseError } from "./errors.ts";
import { keys } from "./keys.ts";
import { whenUnlocked } from "./unlocked.ts";
import { decodeEntry, encodeValue } from "./values.ts";

const PRODUCT = "nodeartifact";
export const FORMAT_VERSION = 2;

export interface OpenOptions {
  /** Refuses a database that only this process can see. */
  shared?: boolean;
  /** The database holds what could be read of a damaged file, so any key may be missing. */
  isSalvaged?: boolean;
}

/**
 * Opens a file, a KV Connect URL, `:memory:`, or with no location the runtime's own database.
 *
 * @throws {UnusableDatabaseError} unless it is empty or holds a format that this version reads.
 */
export async function openKv(
  location?: string,
  { shared, isSalvaged }: OpenOptions = {},
): Promise<OpenedKv> {
  const isFile = location !== undefined && !/^(?:https?:\/\/|:memory:$)/.test(location);
  const file = isFile ? resolve(location) : null;
  let kv: Deno.Kv | undefined;
  try {
    if (file !== null) await whenUnlocked(() => prepareFile(file));
    kv = await whenUnlocked(() => Deno.openKv(file ?? location));
    const remote = file === null && location !== ":memory:";
    const checked = isSalvaged ? Promise.resolve() : whenUnlocked(() => checkAndWriteFormat(kv!));
    await (remote ? withTimeout(checked) : checked);
    if (shared) await checkShared(file ?? location);
    const reader = file === null ? kv : await whenUnlocked(() => Deno.openKv(file));
    return { kv, reader, file: file === null ? null : new DatabaseFile(file), remote };
  } catch (cause) {
    kv?.close();
    const name = location === undefined ? "the attached database" : `the database ${location}`;
    throw new UnusableDatabaseError(`Cannot use ${name}: ${reasonOf(cause)}`, { cause });
  }
}

function reasonOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  if (storeError(error) instanceof DamagedError) {
    return 'it is damaged, or a newer Deno wrote it. "nodeartifact backup --database" saves what can be read';
  }
  return code === "ENOENT" ? "its folder does not exist" : message.split("\n")[0];
}

function prepareFile(file: string): void {
  const existing = statSync(file, { throwIfNoEntry: false });
  if (existing?.isFile() === false) throw new Error("it is not a file");
  // SQLite gives its journal files the mode of the database.
  if (existing === undefined) closeSync(openSync(file, "a", 0o600));
  // Opening the database writes to it, so on a full disk the reserve is released first.
  else if (diskOf(file).free < COMMIT_ROOM_BYTES) releaseReserve(file);
  const isNew = !existing?.size;
  // Deno KV would add its tables to any SQLite file, so look first, without writing.
  const database = new DatabaseSync(file, { readOnly: !isNew });
  try {
    if (isNew) return database.exec(SHRINKABLE);
    const tables = database.prepare("select name from sqlite_schema").all();
    if (tables.length > 0 && !tables.some(({ name }) => name === "migration_state")) {
      throw new Error("it is another program's SQLite file");
    }
    if (isDamaged(database, "Deno's tables")) throw new DamagedError();
  } finally {
    database.close();
  }
}

/** When no database is attached, Deno Deploy gives each opening a new one in memory. */
async function checkShared(location: string | undefined): Promise<void> {
  using again = await whenUnlocked(() => Deno.openKv(location));
  if ((await again.get(keys.version)).versionstamp !== null) return;
  throw new Error("it is in memory, so traces would be lost. Attach a Deno KV database to the app");
}

interface Format {
  product?: string;
  version?: number;
}

/**
 * Refuses another program's data or a newer format, and marks any other database as this format.
 */
async function checkAndWriteFormat(kv: Deno.Kv): Promise<void> {
  let entry = decodeEntry(await kv.get<Format | null>(keys.version));
  let isEmpty = false;
  if (entry.versionstamp === null) {
    // The format is read second, because another server writes it before anything else. Otherwise
    // that server's first data could be taken for another program's.
    const [anyEntry] = await Array.fromAsync(kv.list({ prefix: [] }, { limit: 1 }));
    entry = await kv.get<Format | null>(keys.format);
    isEmpty = anyEntry === undefined && entry.versionstamp === null;
  }
  if (!isEmpty && entry.value?.product !== PRODUCT) {
    throw new Error("it holds another program's data");
  }
  const version = entry.value?.version;
  if (version === FORMAT_VERSION && entry.key[0] === keys.version[0]) return;
  if (!isEmpty && version !== 1 && version !== FORMAT_VERSION) {
    throw new Error(
      `it has format ${version}, and this version reads format ${FORMAT_VERSION}. ` +
        "Upgrade nodeartifact",
    );
  }
  // The new version is written before the migration, so that an older server never opens a
  // half-migrated database. Such a server reads the `format` key, which therefore is not CBOR.
  const format = { product: PRODUCT, version: FORMAT_VERSION };
  const { ok } = await kv.atomic().check(entry).set(keys.format, format)
    .set(keys.version, encodeValue(keys.version, format)).commit();
  if (!ok) await checkAndWriteFormat(kv);
}
