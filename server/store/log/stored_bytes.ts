// A KV server does not say how much it holds, so commits count the bytes of blocks and filters.
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";

/** Deno KV's sums are unsigned and wrap around, which subtracts a negative change. */
export function countBytes(write: Deno.AtomicOperation, change: number): void {
  if (change !== 0) write.sum(keys.bytes, BigInt.asUintN(64, BigInt(change)));
}

export async function readCountedBytes(database: Database): Promise<number> {
  const { value } = await database.get<Deno.KvU64>(keys.bytes);
  return Math.max(0, Number(BigInt.asIntN(64, value?.value ?? 0n)));
}
