import { createReadStream } from "node:fs";
import { access, constants, readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import {
  failedReport,
  forgiveOtherFile,
  type ImportReport,
  isWorthReading,
} from "../../model/files/import_report.ts";

export const CHUNK_BYTES = 64 * 1024;
const FILES_AT_ONCE = 8;
const REASONS = new Map([
  ["ENOENT", "there is no such file or folder"],
  ["EACCES", "permission denied"],
]);

export interface InputFile {
  name: string;
  /** Null for a pipe, which can be read only once. */
  size: number | null;
  /** Found below a folder, and not named by the user. */
  inFolder: boolean;
  /** Why a file in a folder cannot be opened. */
  unreadable?: string;
  read(): AsyncIterable<Uint8Array>;
}

const STANDARD_INPUT: InputFile = {
  name: "stdin",
  size: null,
  inFolder: false,
  read: () => Deno.stdin.readable,
};

/** The files that paths name. `-` is standard input. */
export async function findFiles(paths: readonly string[]): Promise<InputFile[]> {
  const files: InputFile[] = [];
  // Links may lead in a circle.
  const seen = new Set<string>();

  async function visit(name: string, inFolder: boolean): Promise<void> {
    try {
      const info = await stat(name);
      await access(name, constants.R_OK);
      if (info.isDirectory()) return await visitFolder(name);
      if (inFolder && !info.isFile()) return;
      const read = (): AsyncIterable<Uint8Array> =>
        createReadStream(name, { highWaterMark: CHUNK_BYTES });
      files.push({ name, size: info.isFile() ? info.size : null, inFolder, read });
    } catch (cause) {
      const { code = "", message } = cause as NodeJS.ErrnoException;
      const reason = REASONS.get(code) ?? message;
      if (!inFolder) throw new Error(`Cannot read ${name}: ${reason}.`, { cause });
      files.push({
        name,
        size: 0,
        inFolder,
        unreadable: reason,
        read: () => ReadableStream.from([]),
      });
    }
  }

  async function visitFolder(name: string): Promise<void> {
    const real = await realpath(name);
    if (seen.has(real)) return;
    seen.add(real);
    for (const entry of (await readdir(name)).filter(isWorthReading).sort()) {
      await visit(join(name, entry), true);
    }
  }

  for (const path of new Set(paths)) {
    if (path === "-") files.push(STANDARD_INPUT);
    else await visit(path, false);
  }
  return files;
}

/** Yields the reports in order. Small files are imported several at once, to share commits. */
export async function* importEach(
  files: readonly InputFile[],
  importOne: (file: InputFile) => Promise<ImportReport>,
): AsyncGenerator<ImportReport> {
  const running: Promise<ImportReport>[] = [];
  for (const file of files) {
    const report = file.unreadable
      ? Promise.resolve(failedReport(file.name, `cannot be read: ${file.unreadable}`))
      : importOne(file).then((done) => file.inFolder ? forgiveOtherFile(done) : done);
    report.catch(() => {});
    running.push(report);
    const atOnce = (file.size ?? Infinity) > 16 * CHUNK_BYTES ? 1 : FILES_AT_ONCE;
    while (running.length >= atOnce) yield await running.shift()!;
  }
  for (const report of running) yield await report;
}
