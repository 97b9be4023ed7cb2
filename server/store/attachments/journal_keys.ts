// The keys of NOOA's journal. docs/storage.md gives the reasons.
import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { cut } from "../../../model/text/compact.ts";

const NAME_LENGTH = 256;

/** A session's name as the keys of its journal and its waiting notes have it. */
export function storedName(session: string): string {
  return cut(session, NAME_LENGTH);
}

/** A short digest that stands for a text of any length in a key. */
export function digest(text: string | Uint8Array): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 22);
}

export interface JournalKeys {
  all: Deno.KvKey;
  blocks: Deno.KvKey;
  calls: Deno.KvKey;
  filters: Deno.KvKey;
  sealed: Deno.KvKey;
}

export const ALL_FILTERS: Deno.KvKey = ["journal words"];
export const ALL_SEALED: Deno.KvKey = ["sealed block"];

/**
 * The addresses of some calls in a session's journal, followed by that of the whole journal. A
 * summary that read from an address is made again when something is written to it.
 */
export function journalAddresses(session: string, spanIds: readonly string[]): number[] {
  return [...spanIds, ""].map((part) => crc32(`journal ${storedName(session)} ${part}`));
}

/** Stands for a span id in `journalAddresses`, to name the session's blocks. */
export const ANY_BLOCK = "blocks";

export function journalKeys(session: string): JournalKeys {
  const id = digest(storedName(session));
  return {
    all: ["journal", id],
    blocks: ["journal", id, "block"],
    calls: ["journal", id, "call"],
    filters: [...ALL_FILTERS, id],
    sealed: [...ALL_SEALED, id],
  };
}
