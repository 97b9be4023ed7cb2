import {
  describeImport,
  describeProblems,
  describeSkipped,
  type ImportReport,
  isSuccess,
  onlyTraceId,
} from "../../model/files/import_report.ts";
import { printable } from "../../model/text/printable.ts";
import { findFiles, importEach, type InputFile } from "../../server/files/paths.ts";
import type { Place } from "./place.ts";
import { Progress } from "./progress.ts";
import { checkServer, upload } from "./upload.ts";

/** Resolves with whether there were traces, and all of them were imported. */
export async function runImport(paths: string[], { server, database }: Place): Promise<boolean> {
  const files = await findFiles(paths);
  const total = files.reduce((sum, { size }) => sum + (size ?? NaN), 0);
  using progress = new Progress("Importing", total || null);
  if (database === undefined) {
    await checkServer(server);
    return await importAll(files, progress, server, (file) => upload(server, file, progress));
  }
  const [{ openStore }, { importFile }] = await Promise.all([
    import("./open_store.ts"),
    import("../../server/files/import_file.ts"),
  ]);
  const store = await openStore(database, { create: true });
  try {
    const importOne = (file: InputFile): Promise<ImportReport> =>
      importFile(store, file.name, progress.count(file.read()));
    return await importAll(files, progress, null, importOne);
  } finally {
    await store.close();
  }
}

async function importAll(
  files: InputFile[],
  progress: Progress,
  server: string | null,
  importOne: (file: InputFile) => Promise<ImportReport>,
): Promise<boolean> {
  const reports: ImportReport[] = [];
  for await (const report of importEach(files, importOne)) {
    reports.push(report);
    if (report.problemCount > 0) progress.clear();
    for (const line of describeProblems(report)) console.error("%s", printable(line));
  }
  progress.clear();
  const skipped = describeSkipped(reports);
  if (skipped) console.log(printable(skipped));
  console.log(describeImport(reports));
  if (server && reports.some((report) => report.spans > 0)) {
    const traceId = onlyTraceId(reports);
    console.log(printable(`${server}/${traceId ? `traces/${traceId}` : ""}`));
  }
  return isSuccess(reports);
}
