import { DENOKV, startKvConnect } from "./kv_connect.ts";
import { tempFolder } from "./temp_folder.ts";

/** An empty database. It is a file, or on a real denokv if DENOKV is set. Use `await using`. */
export function newDatabase() {
  if (DENOKV) {
    const server = startKvConnect();
    return { location: server.url, [Symbol.asyncDispose]: server[Symbol.asyncDispose] };
  }
  const folder = tempFolder();
  return {
    location: `${folder.path}/test.db`,
    [Symbol.asyncDispose]: () => Promise.resolve(folder[Symbol.dispose]()),
  };
}

/** A new database with the contents of a database file. The file itself is never opened. */
export async function copyDatabase(file: string | URL) {
  const database = newDatabase();
  const copy = DENOKV ? Deno.makeTempFileSync() : database.location;
  Deno.copyFileSync(file, copy);
  if (DENOKV) await copyKeys(copy, database.location).finally(() => Deno.removeSync(copy));
  return database;
}

async function copyKeys(from: string, to: string) {
  using source = await Deno.openKv(from);
  using target = await Deno.openKv(to);
  for await (const { key, value } of source.list({ prefix: [] })) await target.set(key, value);
}
