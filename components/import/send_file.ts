import type { ImportReport } from "../../model/files/import_report.ts";
import { UPLOAD_HEADERS, uploadPath } from "../../model/files/import_upload.ts";
import { withBase } from "../../model/views/site.ts";

/**
 * Sends a file, which the browser streams from disk. `fetch` cannot tell how far an upload is.
 *
 * @throws an error with the answer's `status`, or 0 if there was none.
 */
export function sendFile(
  name: string,
  file: File,
  signal: AbortSignal,
  onProgress: (bytes: number) => void,
): Promise<ImportReport> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = (): void => request.abort();
    signal.addEventListener("abort", abort);
    request.open("POST", withBase(uploadPath(name)));
    for (const header of Object.entries(UPLOAD_HEADERS)) request.setRequestHeader(...header);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onloadend = () => {
      signal.removeEventListener("abort", abort);
      const { status, response } = request;
      if (status === 200 && response) return resolve(response);
      const message = response?.message ??
        (status
          ? `The server answered ${status}.`
          : "The connection was lost, or the file changed.");
      reject(Object.assign(new Error(message), { status }));
    };
    request.send(file);
  });
}
