import { closeSync, openSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { DatabaseFile, SHRINKABLE } from "../file/database_file.ts";
import { COMMIT_ROOM_BYTES, diskOf, releaseReserve } from "../file/reserve.ts";
import { isDamaged } from "../file/salvage.ts";
import { inTime, type OpenedKv, storeError } from "./database.ts";
import { DamagedError, UnusableDatabaseError } from "./errors.ts";
import { keys } from "./keys.ts";
import { whenUnlocked } from "./unlocked.ts";
import { decodeEntry, encodeValue } from "./values.ts";

const PRODUCT = "nodeartifact";
export const FORMAT_VERSION = 2;

export interface OpenOptions {
  /** Refuses a database that only this process can see. */
  shared?: boolean;
  /** It holds the rows that were left of a damaged file. Any key may be missing, even the format. */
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
    const claimed = isSalvaged ? Promise.resolve() : whenUnlocked(() => claim(kv!));
    await (remote ? inTime(claimed) : claimed);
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
  // Opening writes too, so on a full disk it takes the reserve.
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

/** With no database attached, Deno Deploy hands out a new one in memory on every opening. */
async function checkShared(location: string | undefined): Promise<void> {
  using again = await whenUnlocked(() => Deno.openKv(location));
  if ((await again.get(keys.version)).versionstamp !== null) return;
  throw new Error("it is in memory, so traces would be lost. Attach a Deno KV database to the app");
}

interface Format {
  product?: string;
  version?: number;
}

async function claim(kv: Deno.Kv): Promise<void> {
  let entry = decodeEntry(await kv.get<Format | null>(keys.version));
  let isEmpty = false;
  if (entry.versionstamp === null) {
    // In this order: once another server has written anything, it has written the format.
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
  // Before any migration, so that an older server never opens a database that is half migrated.
  // Such a server reads `format`, which is an object of V8's.
  const format = { product: PRODUCT, version: FORMAT_VERSION };
  const { ok } = await kv.atomic().check(entry).set(keys.format, format)
    .set(keys.version, encodeValue(keys.version, format)).commit();
  if (!ok) await claim(kv);
}
