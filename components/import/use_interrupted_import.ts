import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { recall, remember } from "../browser/mod.ts";
import type { ImportJob } from "./import_job.ts";

/** How far an import had come when its page was left. */
export interface InterruptedImport {
  done: number;
  files: number;
}

const KEY = "interrupted import";

/**
 * Returns the import that was interrupted by leaving the page, if any, and a function that
 * dismisses its notice.
 */
export function useInterruptedImport(
  job: RefObject<ImportJob>,
): [InterruptedImport | undefined, () => void] {
  const [interrupted, setInterrupted] = useState<InterruptedImport>();
  useLayoutEffect(() => {
    setInterrupted(recall(KEY));
    addEventListener("pagehide", () => {
      if (!job.current?.isRunning) return;
      remember(KEY, { done: job.current.reports.length, files: job.current.files });
      job.current.stop();
    });
  }, []);

  function dismiss(): void {
    remember(KEY, undefined);
    setInterrupted(undefined);
  }
  return [interrupted, dismiss];
}
