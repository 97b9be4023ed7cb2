import { DENOKV, startKvConnect } from "./kv_connect.ts";

/** An empty database: a file, or with DENOKV set one on the real KV server. Use `await using`. */
export function newDatabase() {
  if (DENOKV) {
    const server = startKvConnect();
    return { location: server.url, [Symbol.asyncDispose]: server[Symbol.asyncDispose] };
  }
  const folder = Deno.makeTempDirSync({ prefix: "nodeartifact-" });
  return {
    location: `${folder}/test.db`,
    [Symbol.asyncDispose]: () => Deno.remove(folder, { recursive: true }),
  };
}

/** A new database with the keys of a file, which stays as it is. */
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
