import { open } from "node:fs/promises";
import type { ImportReport } from "../../model/files/import_report.ts";
import { retryWhileBusy, UPLOAD_HEADERS, uploadPath } from "../../model/files/import_upload.ts";
import { CHUNK_BYTES, type InputFile } from "../../server/files/paths.ts";
import { callServer, notOurServer, ServerError } from "../shared/client.ts";
import { postStream } from "./post_stream.ts";
import type { Progress } from "./progress.ts";

/** Imports nothing, so that a wrong address or token is found before any file is sent to it. */
export async function checkServer(server: string): Promise<void> {
  const init = { method: "POST", headers: UPLOAD_HEADERS };
  const response = await retryWhileBusy(() => callServer(server, uploadPath("check"), init)).catch(
    (error) => {
      if (error instanceof ServerError) throw error.status === 404 ? notOurServer(server) : error;
      throw new Error(`${error.message} To import with no server, use --database.`);
    },
  );
  const report = await response.json().catch(() => null);
  if (report?.isTraceFile !== true) throw notOurServer(server);
}

export async function upload(
  server: string,
  file: InputFile,
  progress: Progress,
): Promise<ImportReport> {
  const { name, size } = file;
  if (size === null) return await uploadPipe(server, file, progress);
  let sent = 0;
  async function* chunks(size: number): AsyncGenerator<Uint8Array> {
    // Another try starts from the beginning.
    progress.bytes -= sent;
    sent = 0;
    for await (const chunk of progress.count(file.read())) {
      // A file that is still being written is sent as it was found.
      yield chunk.subarray(0, size - sent);
      if ((sent += chunk.length) >= size) return;
    }
    if (sent < size) throw new Error("the file has shrunk");
  }
  const send = (): Promise<unknown> =>
    postStream(server + uploadPath(name), UPLOAD_HEADERS, { chunks: chunks(size), size });
  try {
    return await retryWhileBusy(send) as ImportReport;
  } catch (cause) {
    const { message } = cause as Error;
    const reason = cause instanceof ServerError ? message : `Sending failed: ${message}.`;
    const advice = "Import it again: nothing is stored twice.";
    throw new Error(`${name} is not wholly imported. ${reason} ${advice}`, { cause });
  }
}

/** A pipe cannot be read again for another try, so it is first copied to a file with no name. */
async function uploadPipe(
  server: string,
  pipe: InputFile,
  progress: Progress,
): Promise<ImportReport> {
  const path = await Deno.makeTempFile({ prefix: "nodeartifact-" });
  await using copy = await open(path, "r+");
  await Deno.remove(path);
  let size = 0;
  for await (const chunk of progress.count(pipe.read())) {
    await copy.writeFile(chunk);
    size += chunk.length;
  }
  progress.bytes -= size;
  async function* read(): AsyncGenerator<Uint8Array> {
    for (let position = 0; position < size;) {
      const { buffer, bytesRead } = await copy.read({
        buffer: new Uint8Array(CHUNK_BYTES),
        position,
      });
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }
  return await upload(server, { ...pipe, size, read }, progress);
}
