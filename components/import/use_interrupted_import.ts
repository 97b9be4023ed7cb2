import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { recall, remember } from "../browser/mod.ts";
import type { ImportJob } from "./import_job.ts";

/** How far an import had come when its page was left. */
export interface CutImport {
  done: number;
  files: number;
}

const KEY = "cut import";

/** The import that ended because the tab left its page, and what dismisses the news of it. */
export function useCutImport(job: RefObject<ImportJob>): [CutImport | undefined, () => void] {
  const [cut, setCut] = useState<CutImport>();
  useLayoutEffect(() => {
    setCut(recall(KEY));
    addEventListener("pagehide", () => {
      if (!job.current?.isRunning) return;
      remember(KEY, { done: job.current.reports.length, files: job.current.files });
      job.current.stop();
    });
  }, []);

  function dismiss(): void {
    remember(KEY, undefined);
    setCut(undefined);
  }
  return [cut, dismiss];
}
