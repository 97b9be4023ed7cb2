import { createReadStream, createWriteStream, existsSync, writeFileSync } from "node:fs";
import { pipeline } from "node:stream/promises";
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

/**
 * Writes a snapshot if it can. SQLite cannot make one of a damaged file or of one on a read-only
 * disk, so such a file is copied byte for byte, with its write-ahead log.
 */
export async function copyDatabase(database: string, target: string): Promise<void> {
  try {
    await writeSnapshot(database, target);
  } catch {
    for (const suffix of ["", "-wal"].filter((suffix) => existsSync(database + suffix))) {
      await pipeline(
        createReadStream(database + suffix),
        createWriteStream(target + suffix, { mode: 0o600 }),
      );
    }
  }
}
