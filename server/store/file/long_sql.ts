import { dirname, resolve } from "node:path";

const PROGRAM = `
  const { DatabaseSync } = await import("node:sqlite");
  const [file, access, sql] = Deno.args;
  try {
    const database = new DatabaseSync(file, { readOnly: access === "read" });
    database.exec("pragma busy_timeout = 5000;" + sql);
    database.close();
  } catch (error) {
    console.log(error.message);
    Deno.exit(1);
  }`;

/**
 * Runs SQL that goes through a whole file. It runs in a child process, because node:sqlite blocks
 * its thread and cannot be interrupted. If the signal ends the process, SQLite rolls back.
 */
export async function runLongSql(
  file: string,
  access: "read" | "write",
  sql: string,
  signal?: AbortSignal,
): Promise<void> {
  const { success, stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["eval", "--quiet", "--no-config", "--no-lock", PROGRAM, file, access, sql],
    // VACUUM makes a copy of the whole database, which belongs on the database's own disk.
    env: { DENO_NO_UPDATE_CHECK: "1", SQLITE_TMPDIR: dirname(resolve(file)) },
    signal,
  }).output();
  if (!success) throw new Error(new TextDecoder().decode(stdout).trim() || "it was interrupted");
}
