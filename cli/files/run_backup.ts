import { existsSync, statSync } from "node:fs";
import { describeProblems } from "../../model/files/import_report.ts";
import { describeBytes } from "../../model/files/import_upload.ts";
import { printable } from "../../model/text/printable.ts";
import { importFile } from "../../server/files/import_file.ts";
import { writeSnapshot } from "../../server/store/file/snapshot.ts";
import { isIntact } from "../../server/store/upkeep/verify.ts";
import { callServer, notOurServer, ServerError } from "../shared/client.ts";
import { ExportedLines } from "./exported_lines.ts";
import { assertExists, isUrl, openStore } from "./open_store.ts";
import { cannotWrite, writeFile } from "./output.ts";
import type { Place } from "./place.ts";
import { Progress } from "./progress.ts";
import { temporary } from "./temporary.ts";

/** Copies a database file whole. A KV server or a damaged file is copied trace by trace instead. */
export async function runBackup(file: string, place: Place): Promise<void> {
  if (place.database !== undefined) assertExists(place.database);
  // SQLite would apply another database's write-ahead log to the backup.
  const taken = [file, `${file}-wal`].find((path) => existsSync(path));
  if (taken) throw new Error(`${taken} exists already, and a backup replaces no file.`);
  const folder = `${file}.${Deno.pid}.partial`;
  await Deno.mkdir(folder, { mode: 0o700 }).catch(cannotWrite(file));
  using _ = temporary(folder);
  const lines = new ExportedLines(place, new URLSearchParams());
  let copy = `${folder}/whole.db`;
  if (!(await copyWhole(place, copy) && await isIntact(copy))) {
    await copyTraces(lines, copy = `${folder}/traces.db`);
  }
  await syncToDisk(copy);
  await Deno.rename(copy, file);
  console.error(`Wrote ${describeBytes(statSync(file).size, null)} to ${printable(file)}.`);
  lines.assertWhole();
}

/** Copies the database as a file, and returns false if that is not possible. */
async function copyWhole({ server, database }: Place, target: string): Promise<boolean> {
  if (database !== undefined) {
    return !isUrl(database) && await writeSnapshot(database, target).then(() => true, () => false);
  }
  const response = await callServer(server, "/api/v1/backup", { method: "POST" }).catch((error) =>
    error instanceof ServerError && error.status === 409 ? null : Promise.reject(error)
  );
  if (response === null) return false;
  if (!response.headers.has("x-nodeartifact")) throw notOurServer(server);
  using progress = new Progress("Copying", null);
  await writeFile(target, progress.count(response.body!));
  return true;
}

async function copyTraces(lines: ExportedLines, target: string): Promise<void> {
  using progress = new Progress("Copying", null);
  const store = await openStore(target, { create: true });
  const report = await importFile(store, "the export", progress.count(lines))
    .finally(() => store.close());
  if (report.problemCount > 0 && progress.bytes > 0) {
    throw new Error(`No backup was made. ${describeProblems(report)[0]}`);
  }
}

/** A backup has to outlast a loss of power. */
async function syncToDisk(path: string): Promise<void> {
  using file = await Deno.open(path, { write: true });
  await file.sync();
}
