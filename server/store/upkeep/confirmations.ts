// The preview of a deletion stores the ids that it counted. Confirming it deletes only those,
// whichever process gets the confirmation and however the traces have changed meanwhile.
import { digest } from "../attachments/journal_keys.ts";
import type { Database } from "../kv/database.ts";
import { keys, splitTraceIds, toBytes } from "../kv/keys.ts";

const IDS_PER_VALUE = 4000;
const KEPT_MS = 24 * 60 * 60 * 1000;

/** Stores a preview's ids under its token and its `selection`, the text that named the traces. */
export async function saveSelection(
  database: Database,
  selection: string,
  token: number,
  traceIds: readonly string[],
): Promise<void> {
  const prefix = keys.selection(token, digest(selection));
  for (let from = 0; from === 0 || from < traceIds.length; from += IDS_PER_VALUE) {
    const ids = toBytes(traceIds.slice(from, from + IDS_PER_VALUE).join(""));
    await database.commit(database.atomic().set([...prefix, from], ids, { expireIn: KEPT_MS }));
  }
}

/** Returns null if there was no such preview, or if it has expired. */
export async function readSelection(
  database: Database,
  selection: string,
  token: number,
): Promise<string[] | null> {
  const rows = await database.list<Uint8Array>({
    prefix: keys.selection(token, digest(selection)),
  });
  return rows.length === 0 ? null : rows.flatMap(({ value }) => splitTraceIds(value));
}
