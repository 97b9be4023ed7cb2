import pLimit from "p-limit";
import type { ImportReport } from "../../model/files/import_report.ts";
import { HttpError } from "../http/route.ts";
import type { Store } from "../store/store.ts";
import { importFile } from "./import_file.ts";

/** Another site's page can post text or a form without asking, but not these types. */
const FILE_TYPE = /^application\/(?!x-www-form-urlencoded)[\w.+-]+\s*(?:;|$)/i;
const SILENCE_MS = 60_000;

/** Each import holds a document and a pool of spans in memory. Later ones wait for their turn. */
const limitImports = pLimit(8);

/**
 * Imports a request's body as it arrives.
 *
 * @throws {HttpError} 400, 408 or 415.
 */
export function receiveFile(req: Request, store: Store, name: string): Promise<ImportReport> {
  if (!FILE_TYPE.test(req.headers.get("content-type") ?? "")) {
    throw new HttpError(
      415,
      "Send the file as the body, with Content-Type application/octet-stream.",
    );
  }
  const reader = (req.body ?? ReadableStream.from<Uint8Array>([])).getReader();
  return limitImports(async () => {
    try {
      return await importFile(store, name, chunksOf(reader));
    } catch (error) {
      // A sender that is cut off while it writes never sees the answer that tells it to retry.
      for await (const _ of chunksOf(reader));
      throw error;
    }
  });
}

async function* chunksOf(
  reader: ReadableStreamDefaultReader<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  let isSilent = false;
  const giveUp = (): void => {
    isSilent = true;
    reader.cancel().catch(() => {});
  };
  while (true) {
    const timer = setTimeout(giveUp, SILENCE_MS);
    const { done, value } = await reader.read().catch(() => {
      throw new HttpError(400, "The file was cut short on its way.");
    }).finally(() => clearTimeout(timer));
    if (isSilent) throw new HttpError(408, "The file stopped arriving.");
    if (done) return;
    yield value;
  }
}
