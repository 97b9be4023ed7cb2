import { Pacer } from "../../../model/span/pacer.ts";
import { type Database, untilCommitted } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { COMMIT_BYTES, setParts } from "../kv/parts.ts";
import { countBytes } from "../log/stored_bytes.ts";
import type { PackedBlock } from "../spans/block.ts";
import { readBlock } from "../spans/block_reader.ts";

/** Gives the bytes to store in a block's place. */
type Change = (block: PackedBlock) => Uint8Array;

interface Rewritten {
  id: number;
  check: Deno.AtomicCheck;
  oldLength: number;
  bytes: Uint8Array;
}

/**
 * Rewrites blocks in the order given, and skips any that are damaged. Each commit waits for the
 * disk, and a quiet server's blocks are tiny, so a commit takes as many blocks as fit.
 */
export async function rewriteBlocks(
  database: Database,
  ids: readonly number[],
  change: Change,
): Promise<void> {
  const pacer = new Pacer();
  let waiting: Rewritten[] = [];
  let size = 0;

  async function read(id: number): Promise<Rewritten | undefined> {
    if (pacer.isDue(true)) await pacer.rest();
    const stored = await readBlock(database, id);
    if (stored === undefined) return;
    using block = stored.block;
    return { id, check: stored.check, oldLength: stored.storedBytes, bytes: change(block) };
  }

  async function commitWaiting(): Promise<void> {
    if (waiting.length === 0) return;
    const isDone = await commit(database, waiting).catch(database.unlessDamaged);
    // If the commit failed, another purge has changed a block or one is damaged. Each block is then
    // tried alone, so that the others are still rewritten.
    for (const { id } of isDone ? [] : waiting) {
      await untilCommitted(async () => {
        const block = await read(id);
        return block === undefined || await commit(database, [block]);
      }).catch(database.unlessDamaged);
    }
    [waiting, size] = [[], 0];
  }

  for (const id of ids) {
    const block = await read(id).catch(database.unlessDamaged);
    if (block === undefined) continue;
    const length = Math.max(block.oldLength, block.bytes.length);
    if (waiting.length === database.maxChecks || size + length > COMMIT_BYTES) {
      await commitWaiting();
    }
    waiting.push(block);
    size += length;
  }
  await commitWaiting();
}

/** Returns false if one of the blocks has been rewritten since it was read. */
async function commit(database: Database, blocks: readonly Rewritten[]): Promise<boolean> {
  const write = database.atomic();
  let growth = 0;
  for (const { id, check, oldLength, bytes } of blocks) {
    setParts(write.check(check), keys.block(id), bytes, oldLength);
    growth += bytes.length - oldLength;
  }
  countBytes(write, growth);
  return (await database.commit(write)).ok;
}
