// The keys of NOOA's journal. docs/storage.md gives the reasons.
import { createHash } from "node:crypto";
import { cut, LIMITS } from "../../model/text/compact.ts";

/** A session's name as a trace's row has it. */
export function storedName(session: string): string {
  return cut(session, LIMITS.id);
}

/** Stands for any text in a key, with no need to compare the text itself. */
export function digest(text: string | Uint8Array): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 22);
}

export interface JournalKeys {
  all: Deno.KvKey;
  blocks: Deno.KvKey;
  calls: Deno.KvKey;
  filters: Deno.KvKey;
}

export const ALL_FILTERS: Deno.KvKey = ["journal words"];

export function journalKeys(session: string): JournalKeys {
  const id = digest(storedName(session));
  return {
    all: ["journal", id],
    blocks: ["journal", id, "block"],
    calls: ["journal", id, "call"],
    filters: [...ALL_FILTERS, id],
  };
}
