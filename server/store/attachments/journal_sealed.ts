// NOOA sends each block once. If a running session's traces are deleted, its later calls still name
// the deleted blocks. So such a block is kept for a day, encrypted with a key that is derived from
// its hash. The hash is deleted with the calls, and only a later call that names it can open it.
import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import type { JournalBlock } from "../../../model/journal/journal.ts";
import { compress } from "../kv/compression.ts";
import type { Database } from "../kv/database.ts";
import { PART_BYTES, PARTS_PER_COMMIT, unpack } from "./journal_entry.ts";
import { digest, journalKeys } from "./journal_keys.ts";

/** How long a sealed block is kept. A session that has been silent for longer is taken as ended. */
export const SEALED_MS = 24 * 60 * 60 * 1000;

/** Any other hash may be easy to guess, and so makes no key. */
const SHA_256 = /^sha256:[\da-f]{64}$/;
const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12, TAG_BYTES = 16;
/** Deno KV allows 1,000 changes in a commit, and 80 KiB of keys. */
const ROWS_PER_COMMIT = 256;

function keyOf(hash: string): Buffer {
  return createHash("sha256").update(`key of ${hash}`).digest();
}

function prefixOf(session: string, hash: string): Deno.KvKey {
  return [...journalKeys(session).sealed, digest(`name of ${hash}`)];
}

/** Stores encrypted copies of blocks that are about to be deleted. */
export async function sealBlocks(
  database: Database,
  session: string,
  blocks: AsyncIterable<JournalBlock>,
): Promise<void> {
  let [write, rows, bytes] = [database.atomic(), 0, 0];
  for await (const { hash, content } of blocks) {
    if (!SHA_256.test(hash)) continue;
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, keyOf(hash), nonce);
    const encrypted = [cipher.update(compress(Buffer.from(content))), cipher.final()];
    const sealed = Buffer.concat([nonce, cipher.getAuthTag(), ...encrypted]);
    for (let at = 0; at < sealed.length; at += PART_BYTES) {
      const part = new Uint8Array(sealed.subarray(at, at + PART_BYTES));
      write.set([...prefixOf(session, hash), at], part, { expireIn: SEALED_MS });
      bytes += part.length;
      if (++rows < ROWS_PER_COMMIT && bytes < (PARTS_PER_COMMIT - 1) * PART_BYTES) continue;
      await database.commit(write);
      [write, rows, bytes] = [database.atomic(), 0, 0];
    }
  }
  if (rows > 0) await database.commit(write);
}

/** The blocks among these that were sealed and have not expired. */
export async function openSealedBlocks(
  database: Database,
  session: string,
  hashes: readonly string[],
): Promise<JournalBlock[]> {
  const [any] = await database.list({ prefix: journalKeys(session).sealed }, { limit: 1 });
  const blocks: JournalBlock[] = [];
  for (const hash of any ? hashes : []) {
    const parts = await database.list<Uint8Array>({ prefix: prefixOf(session, hash) });
    const frame = parts.length > 0 && decrypt(Buffer.concat(parts.map(({ value }) => value)), hash);
    if (frame) blocks.push({ hash, content: unpack(frame) });
  }
  return blocks;
}

/** Returns null if some of the parts have expired, or were never written. */
function decrypt(sealed: Buffer, hash: string): Buffer | null {
  const start = NONCE_BYTES + TAG_BYTES;
  try {
    const decipher = createDecipheriv(CIPHER, keyOf(hash), sealed.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(sealed.subarray(NONCE_BYTES, start));
    return Buffer.concat([decipher.update(sealed.subarray(start)), decipher.final()]);
  } catch {
    return null;
  }
}
