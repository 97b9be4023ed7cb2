// Deno KV finds a key through the keys above it in SQLite's tree, so one damaged page can hide many
// values, and damage to its own tables ends the process. Plain SQL can step through the rest.
import { DatabaseSync, type SQLInputValue } from "node:sqlite";

/** Deno KV's number for a value that is plain bytes. */
const BYTES = 3;

/** `"all"` reads the whole file. Otherwise only Deno KV's own small tables are read. */
export function isDamaged(sqlite: DatabaseSync, extent: "all" | "Deno's tables"): boolean {
  // The pragma takes the name of a table, or the number of faults at which to stop checking them all.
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
    // It is no database at all, which opening it will say.
    return false;
  } finally {
    sqlite.close();
  }
}

/** Copies what can be read to a new file. A damaged value is one zero byte there, and so reads as damaged. */
export async function salvageRows(damaged: string, target: string): Promise<void> {
  (await Deno.openKv(target)).close();
  const [from, to] = [new DatabaseSync(damaged, { readOnly: true }), new DatabaseSync(target)];
  const insert = to.prepare(
    "insert or ignore into kv (k, v, v_encoding, version) values (?, ?, ?, 1)",
  );
  try {
    to.exec("begin; update data_version set version = 1");
    // A damaged page of the tree ends a pass, so the second pass comes from the other end.
    for (const order of ["asc", "desc"]) {
      const select = (columns: string, offset: number): Iterable<Record<string, SQLInputValue>> =>
        from.prepare(`select ${columns} from kv order by k ${order} limit -1 offset ${offset}`)
          .iterate();
      for (let done = 0, isOver = false; !isOver;) {
        isOver = !failsIn(() => {
          for (const { k, v, v_encoding: encoding } of select("k, v, v_encoding", done)) {
            const isValid = v instanceof Uint8Array && [1, 2, BYTES].includes(encoding as number);
            if (k instanceof Uint8Array && isValid) insert.run(k, v, encoding);
            done++;
          }
        }) || failsIn(() => {
          const [{ k }] = select("k", done++);
          insert.run(k, new Uint8Array(1), BYTES);
        });
      }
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
