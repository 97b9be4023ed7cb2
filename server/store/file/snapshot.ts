import { writeFileSync } from "node:fs";
import { runLongSql } from "./long_sql.ts";

/** Writes a database as it is at one moment to a new file. Its writers are not held up. */
export async function writeSnapshot(
  database: string,
  target: string,
  signal?: AbortSignal,
): Promise<void> {
  writeFileSync(target, "", { flag: "wx", mode: 0o600 });
  await runLongSql(database, "read", `vacuum into '${target.replaceAll("'", "''")}'`, signal);
}
