import pLimit from "p-limit";
import {
  failedReport,
  forgiveOtherFile,
  type ImportReport,
} from "../../model/files/import_report.ts";
import { retryWhileBusy } from "../../model/files/import_upload.ts";
import type { ChosenFile } from "./dropped_files.ts";
import { sendFile } from "./send_file.ts";

/** Leaves some of the browser's six connections to the page. */
const FILES_AT_ONCE = 3;

/** Files on their way to the server. More may be added until it has ended. */
export class ImportJob {
  /** There is one report for each finished file. */
  readonly reports: ImportReport[] = [];
  files = 0;
  bytes = 0;
  sentBytes = 0;
  currentName = "";
  readonly #stop = new AbortController();
  readonly #inTurn = pLimit(FILES_AT_ONCE);

  constructor(private readonly onChange: () => void) {}

  get isStopped(): boolean {
    return this.#stop.signal.aborted;
  }

  get isRunning(): boolean {
    return !this.isStopped && this.reports.length < this.files;
  }

  add(files: readonly ChosenFile[]): void {
    for (const chosen of files) {
      this.files++;
      if (chosen.file instanceof File) this.bytes += chosen.file.size;
      this.#inTurn(async () => {
        const report = await this.#send(chosen);
        if (this.isStopped) return;
        this.reports.push(chosen.inFolder ? forgiveOtherFile(report) : report);
        this.onChange();
      });
    }
    this.onChange();
  }

  stop(): void {
    this.#stop.abort();
    this.onChange();
  }

  async #send({ name, file }: ChosenFile): Promise<ImportReport> {
    if (!(file instanceof File)) return failedReport(name, `cannot be read: ${file.message}`);
    let sent = 0;
    const onProgress = (bytes: number): void => {
      this.sentBytes += bytes - sent;
      sent = bytes;
      this.currentName = name;
      this.onChange();
    };
    try {
      return await retryWhileBusy(() => sendFile(name, file, this.#stop.signal, onProgress));
    } catch (error) {
      return failedReport(name, `not wholly imported. ${(error as Error).message}`);
    }
  }
}
