// What the command and the page have in common when they send files to a server.

const RETRY_SECONDS = [1, 2, 4, 8, 15];
const BUSY = [429, 503];

export const UPLOAD_HEADERS = { "content-type": "application/octet-stream" };

export function uploadPath(name: string): string {
  return `/api/v1/import?${new URLSearchParams({ name })}`;
}

/** Sends again, for half a minute, while the error's `status` says that the server is busy. */
export async function retryWhileBusy<T>(send: () => Promise<T>): Promise<T> {
  for (const seconds of RETRY_SECONDS) {
    try {
      return await send();
    } catch (error) {
      if (!BUSY.includes((error as { status: number }).status)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
  return await send();
}

/** As in `120 MB of 1,000 MB`. */
export function describeBytes(done: number, total: number | null): string {
  const text = (bytes: number): string =>
    bytes < 1e6
      ? `${Math.ceil(bytes / 1e3)} KB`
      : `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: bytes < 1e7 ? 1 : 0 })} MB`;
  return total === null ? text(done) : `${text(done)} of ${text(total)}`;
}
