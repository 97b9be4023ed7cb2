import {
  counted,
  describeImport,
  describeProblems,
  type ImportReport,
} from "../../model/import_report.ts";
import { findFiles, importEach, type InputFile } from "../../server/files/paths.ts";
import { printable } from "../shared/terminal.ts";
import type { Place } from "./place.ts";
import { Progress } from "./progress.ts";
import { checkServer, upload } from "./upload.ts";

const SKIPPED_NAMED = 3;

/** Resolves with whether there were traces, and all of them were imported. */
export async function runImport(paths: string[], { server, database }: Place): Promise<boolean> {
  const files = await findFiles(paths);
  const total = files.reduce((sum, { size }) => sum + (size ?? NaN), 0);
  using progress = new Progress("Importing", total || null);
  if (database === undefined) {
    await checkServer(server);
    return await importAll(files, progress, server, (file) => upload(server, file, progress));
  }
  const [{ Store }, { importFile }] = await Promise.all([
    import("../../server/store/store.ts"),
    import("../../server/files/import_file.ts"),
  ]);
  const store = await Store.open(database);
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
  const skipped = reports.filter((report) => !report.isTraceFile && report.problemCount === 0);
  if (skipped.length > 0) {
    const names = skipped.slice(0, SKIPPED_NAMED).map(({ name }) => printable(name)).join(", ");
    const more = skipped.length > SKIPPED_NAMED ? ", …" : "";
    console.log(`Skipped ${counted(skipped.length, "file")} with no traces: ${names}${more}`);
  }
  console.log(describeImport(reports));
  const [traceId, other] = new Set(reports.flatMap((report) => report.traceIds));
  if (server && traceId) console.log(printable(`${server}/${other ? "" : `traces/${traceId}`}`));
  return reports.some((report) => report.isTraceFile) &&
    reports.every((report) => report.problemCount === 0);
}
