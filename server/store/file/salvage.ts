// Deno KV looks a key up from the root of SQLite's B-tree, so one damaged page can hide many
// values, and damage to Deno's own tables ends the process. Plain SQL can still read the other
// rows.
import { DatabaseSync, type SQLInputValue } from "node:sqlite";

/** The values of `v_encoding`, by which Deno KV marks a V8 object, a counter and plain bytes. */
const V8 = 1, U64 = 2, BYTES = 3;
const ENCODINGS = [V8, U64, BYTES];
/** The `expiration_ms` of a key that does not expire. */
const NEVER = -1;

/** `"all"` reads the whole file. Otherwise only Deno KV's own small tables are read. */
export function isDamaged(sqlite: DatabaseSync, extent: "all" | "Deno's tables"): boolean {
  // The pragma takes a table's name, or else a number: it then checks every table, and stops after
  // that many faults.
  const scopes = extent === "all" ? ["1"] : sqlite
    .prepare("select name from sqlite_schema where type = 'table' and name <> 'kv'").all()
    .map(({ name }) => `"${`${name}`.replaceAll('"', '""')}"`);
  try {
    return scopes.some((scope) =>
      sqlite.prepare(`pragma integrity_check(${scope})`).get()!.integrity_check !== "ok"
    );
  } catch (error) {
    if (/malformed/.test(`${error}`)) return true;
    throw error;
  }
}

export function isFileDamaged(file: string, extent: "all" | "Deno's tables"): boolean {
  const sqlite = new DatabaseSync(file, { readOnly: true });
  try {
    return isDamaged(sqlite, extent);
  } catch {
    // The file is not a database at all. Opening it will report that.
    return false;
  } finally {
    sqlite.close();
  }
}

/**
 * Copies the rows that can be read to a new file. A damaged value becomes one zero byte, which
 * fails its checksum and so still reads as damaged.
 */
export async function salvageRows(damaged: string, target: string): Promise<void> {
  (await Deno.openKv(target)).close();
  const [from, to] = [new DatabaseSync(damaged, { readOnly: true }), new DatabaseSync(target)];
  const insert = to.prepare(
    "insert or ignore into kv (k, v, v_encoding, expiration_ms, version) values (?, ?, ?, ?, 1)",
  );
  try {
    to.exec("begin; update data_version set version = 1");
    // A damaged page of the tree ends a pass, so the second pass comes from the other end.
    for (const order of ["asc", "desc"]) {
      const select = (columns: string, offset: number): Iterable<Record<string, SQLInputValue>> =>
        from.prepare(`select ${columns} from kv order by k ${order} limit -1 offset ${offset}`)
          .iterate();
      let done = 0;
      const copyRest = (): void => {
        const rows = select("k, v, v_encoding, cast(expiration_ms as real) as expiry", done);
        for (const { k, v, v_encoding: encoding, expiry } of rows) {
          const isValid = v instanceof Uint8Array && ENCODINGS.includes(encoding as number);
          if (k instanceof Uint8Array && isValid) insert.run(k, v, encoding, expiry ?? NEVER);
          done++;
        }
      };
      const copyNextKey = (): void => {
        const [{ k }] = select("k", done++);
        insert.run(k, new Uint8Array(1), BYTES, NEVER);
      };
      // If the failed row's key can still be read, only its value is damaged, and the pass goes on.
      while (failsIn(copyRest)) if (failsIn(copyNextKey)) break;
    }
    to.exec("commit");
  } finally {
    for (const sqlite of [from, to]) sqlite.close();
  }
}

function failsIn(read: () => void): boolean {
  try {
    read();
    return false;
  } catch (error) {
    // A full disk must not pass for damage.
    if (/disk is full|I\/O error/.test(`${error}`)) throw error;
    return true;
  }
}
