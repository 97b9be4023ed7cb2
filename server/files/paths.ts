import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { forgiveOtherFile, type ImportReport, isWorthReading } from "../../model/import_report.ts";

const CHUNK_BYTES = 256 * 1024;
const FILES_AT_ONCE = 4;

export interface InputFile {
  name: string;
  /** Null for a pipe, which can be read only once. */
  size: number | null;
  /** Found below a folder, and not named by the user. */
  inFolder: boolean;
  read(): AsyncIterable<Uint8Array>;
}

/** The files that paths name, each once. `-` is standard input. */
export async function findFiles(paths: readonly string[]): Promise<InputFile[]> {
  const files: InputFile[] = [];
  // Links may lead in a circle.
  const seen = new Set<string>();

  async function visit(name: string, inFolder: boolean): Promise<void> {
    const info = await stat(name).catch((error) => {
      if (!inFolder) throw new Error(`Cannot read ${name}: ${reasonOf(error)}.`);
    });
    if (info === undefined) return;
    if (info.isDirectory()) {
      const real = await realpath(name);
      if (seen.has(real)) return;
      seen.add(real);
      for (const entry of (await readdir(name)).filter(isWorthReading).sort()) {
        await visit(join(name, entry), true);
      }
    } else if (info.isFile() || !inFolder) {
      const read = (): AsyncIterable<Uint8Array> =>
        createReadStream(name, { highWaterMark: CHUNK_BYTES });
      files.push({ name, size: info.isFile() ? info.size : null, inFolder, read });
    }
  }

  for (const path of new Set(paths)) {
    if (path !== "-") await visit(path, false);
    else {files.push({
        name: "stdin",
        size: null,
        inFolder: false,
        read: () => Deno.stdin.readable,
      });}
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
    const report = importOne(file).then((done) => file.inFolder ? forgiveOtherFile(done) : done);
    report.catch(() => {});
    running.push(report);
    const atOnce = (file.size ?? Infinity) > 4 * CHUNK_BYTES ? 1 : FILES_AT_ONCE;
    while (running.length >= atOnce) yield await running.shift()!;
  }
  for (const report of running) yield await report;
}

function reasonOf(error: NodeJS.ErrnoException): string {
  const reasons: Record<string, string> = {
    ENOENT: "there is no such file or folder",
    EACCES: "permission denied",
  };
  return reasons[error.code ?? ""] ?? error.message;
}
