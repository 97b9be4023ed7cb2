import type { ImportReport } from "../../model/files/import_report.ts";
import type { Store } from "../store/store.ts";
import { FileImport } from "./file_import.ts";
import { findFiles, importEach } from "./paths.ts";
import { readFile } from "./read_file.ts";

/**
 * Stores what a trace file holds. What cannot be read is in the report, and the rest is imported.
 * Importing a file again changes nothing.
 *
 * @example
 * ```ts
 * const report = await importFile(store, "runs.jsonl", (await Deno.open("runs.jsonl")).readable);
 * for (const line of describeProblems(report)) console.error(line);
 * ```
 * @throws only if the stream or the store fails.
 */
export async function importFile(
  store: Store,
  name: string,
  stream: ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>,
): Promise<ImportReport> {
  const file = new FileImport(store, name);
  for await (const record of readFile(stream)) await file.add(record);
  return await file.finish();
}

/**
 * Imports files, every file below folders, and standard input for `-`.
 *
 * @throws before anything is imported, if a path does not exist.
 */
export async function importPaths(store: Store, paths: readonly string[]): Promise<ImportReport[]> {
  const files = await findFiles(paths);
  return await Array.fromAsync(
    importEach(files, (file) => importFile(store, file.name, file.read())),
  );
}
