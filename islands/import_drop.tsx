import type { VNode } from "preact";
import { useReducer, useRef } from "preact/hooks";
import { Icon } from "../components/icons.tsx";
import { chosen, type ChosenFile } from "../components/import/dropped_files.ts";
import { ImportJob } from "../components/import/import_job.ts";
import { ImportStatus, InterruptedImportStatus } from "../components/import/import_status.tsx";
import { useInterruptedImport } from "../components/import/use_interrupted_import.ts";
import { useFileDrop } from "../components/import/use_file_drop.ts";
import { useLeaveGuard } from "../components/import/use_leave_guard.ts";

/** An Import button. While it is on a page, files and folders can be dropped anywhere on it. */
export default function ImportDrop(): VNode {
  const picker = useRef<HTMLInputElement>(null);
  const button = useRef<HTMLButtonElement>(null);
  const job = useRef<ImportJob | null>(null);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [interrupted, dismissInterrupted] = useInterruptedImport(job);
  useLeaveGuard(job.current?.isRunning ?? false);

  function start(files: ChosenFile[]): void {
    dismissInterrupted();
    if (!job.current?.isRunning) job.current = new ImportJob(redraw);
    job.current.add(files);
  }

  function close(): void {
    dismissInterrupted();
    job.current = null;
    redraw();
    button.current!.focus();
  }

  const isOver = useFileDrop(start);
  return (
    <>
      <button
        ref={button}
        type="button"
        class="button needs-script"
        title="Import trace files, or drop them anywhere on this page"
        onClick={() => picker.current!.click()}
      >
        <Icon name="upload" />Import
      </button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          if (currentTarget.files?.length) start(Array.from(currentTarget.files, chosen));
          // Otherwise the same file could not be chosen twice.
          currentTarget.value = "";
        }}
      />
      {isOver && (
        <div class="import-target">
          <Icon name="upload" />
          <strong>Drop to import</strong>
          <p class="muted">
            Files or folders of OTLP, Jaeger, Tempo, Zipkin or NOOA traces, gzipped or not
          </p>
        </div>
      )}
      {interrupted && <InterruptedImportStatus {...interrupted} onClose={close} />}
      {job.current && <ImportStatus job={job.current} onClose={close} />}
    </>
  );
}
