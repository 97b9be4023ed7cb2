import type { VNode } from "preact";
import { Icon } from "../icons.tsx";
import { StatusIcon } from "../status.tsx";
import { counted, formatCount } from "../../model/text/format.ts";
import {
  describeImport,
  describeSkipped,
  type ImportReport,
  isSuccess,
  onlyTraceId,
} from "../../model/files/import_report.ts";
import { describeBytes } from "../../model/files/import_upload.ts";
import type { ImportJob } from "./import_job.ts";
import type { InterruptedImport } from "./use_interrupted_import.ts";

const FILES_LISTED = 20;

/** A card in the page's corner, which shows an import's progress and then its result. */
export function ImportStatus({ job, onClose }: { job: ImportJob; onClose(): void }): VNode {
  const { reports, isRunning, isStopped } = job;
  const failed = reports.filter((report) => report.problemCount > 0);
  const status = isRunning
    ? "running"
    : isStopped
    ? "stopped"
    : isSuccess(reports)
    ? "completed"
    : "failed";
  const heading = isRunning
    ? `Importing ${counted(job.files, "file")}`
    : isStopped
    ? "Stopped. What had arrived is kept."
    : describeImport(reports);
  return (
    <section class="panel import-status" aria-label="Import">
      <header>
        <StatusIcon status={status} />
        <h2 aria-live="polite">{heading}</h2>
        {isRunning
          ? <button type="button" class="button quiet" onClick={() => job.stop()}>Stop</button>
          : <CloseButton onClose={onClose} />}
      </header>
      {isRunning && (
        <div class="import-progress">
          <progress aria-label="Sent" value={job.sentBytes} max={job.bytes || 1} />
          <span class="truncate">{job.currentName}</span>
          <span class="number">{describeBytes(job.sentBytes, job.bytes)}</span>
          <p>This page sends the files, so links open in a new tab until it is done.</p>
        </div>
      )}
      {failed.length > 0 && (
        <div class="import-problems" tabIndex={0} role="group" aria-label="Problems">
          {failed.slice(0, FILES_LISTED).map((report, at) => <Problems key={at} report={report} />)}
          {failed.length > FILES_LISTED && (
            <p class="faint">And {counted(failed.length - FILES_LISTED, "more file")}.</p>
          )}
        </div>
      )}
      {!isRunning && <Footer reports={reports} />}
    </section>
  );
}

/** The same card, for an import that ended because its page was left. */
export function InterruptedImportStatus(
  { done, files, onClose }: InterruptedImport & { onClose(): void },
): VNode {
  return (
    <section class="panel import-status" aria-label="Import">
      <header>
        <StatusIcon status="stopped" />
        <h2 role="alert">The import stopped when this page was left.</h2>
        <CloseButton onClose={onClose} />
      </header>
      <footer>
        <p class="faint">
          {formatCount(done)} of {counted(files, "file")}{" "}
          had been sent, and what had arrived is kept. Import the same files again for the rest.
        </p>
      </footer>
    </section>
  );
}

function CloseButton({ onClose }: { onClose(): void }): VNode {
  return (
    <button type="button" class="button quiet square" aria-label="Close" onClick={onClose}>
      <Icon name="close" />
    </button>
  );
}

function Problems({ report: { name, problems, problemCount } }: { report: ImportReport }): VNode {
  return (
    <div>
      <h3 class="mono">{name}</h3>
      <ul>
        {problems.map(({ line, message }, at) => (
          <li key={at}>
            {line !== null && <span class="number faint">Line {formatCount(line)}</span>}
            <span>{message}</span>
          </li>
        ))}
        {problemCount > problems.length && (
          <li class="faint">And {counted(problemCount - problems.length, "more problem")}.</li>
        )}
      </ul>
    </div>
  );
}

function Footer({ reports }: { reports: readonly ImportReport[] }): VNode | null {
  const skipped = describeSkipped(reports);
  const traceId = onlyTraceId(reports);
  if (!skipped && !traceId) return null;
  return (
    <footer>
      {skipped && <p class="faint">{skipped}</p>}
      {traceId && (
        <a class="button" href={`/traces/${traceId}`}>
          Open the trace<Icon name="right" />
        </a>
      )}
    </footer>
  );
}
