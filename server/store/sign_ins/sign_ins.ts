// Records which browsers are signed in. Every process reads the same rows, so a sign-out holds for
// all of them, and after a restart.
import type { Database } from "../kv/database.ts";

interface HasDatabase {
  database: Database;
}

/** The row's value is when the sign-in ends, in milliseconds since the epoch. */
const keyOf = (id: string): Deno.KvKey => ["sign-in", id];

export async function addSignIn(
  { database }: HasDatabase,
  id: string,
  lifetimeMs: number,
): Promise<void> {
  const endsAt = Date.now() + lifetimeMs;
  await database.commit(database.atomic().set(keyOf(id), endsAt, { expireIn: lifetimeMs }));
}

/** Deno KV removes an expired row some time after its end, so the end is compared too. */
export async function hasSignIn({ database }: HasDatabase, id: string): Promise<boolean> {
  const { value: endsAt } = await database.get<number>(keyOf(id));
  return endsAt !== null && endsAt > Date.now();
}

export async function removeSignIn({ database }: HasDatabase, id: string): Promise<void> {
  await database.commit(database.atomic().delete(keyOf(id)));
}
