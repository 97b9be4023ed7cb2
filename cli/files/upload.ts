import { open } from "node:fs/promises";
import type { ImportReport } from "../../model/import_report.ts";
import { retryWhileBusy, UPLOAD_HEADERS, uploadPath } from "../../model/import_upload.ts";
import type { InputFile } from "../../server/files/paths.ts";
import { callServer, ServerError } from "../shared/client.ts";
import type { Progress } from "./progress.ts";

/** Imports nothing, so that a wrong address or token is found before any file is sent to it. */
export async function checkServer(server: string): Promise<void> {
  const notOurs = `What answers at ${server} is not a nodeartifact server.`;
  const report = await retryWhileBusy(() => post(server, "check", "")).catch((error) => {
    if (error instanceof SyntaxError) throw new Error(notOurs);
    if (error instanceof ServerError) throw error.status === 404 ? new Error(notOurs) : error;
    throw new Error(`${error.message} To import without one, name its file with --database.`);
  });
  if (report?.isTraceFile !== true) throw new Error(notOurs);
}

export async function upload(
  server: string,
  file: InputFile,
  progress: Progress,
): Promise<ImportReport> {
  if (file.size === null) return await uploadPipe(server, file, progress);
  let sent = 0;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    // Another try starts from the beginning.
    progress.bytes -= sent;
    sent = 0;
    for await (const chunk of progress.count(file.read())) {
      sent += chunk.length;
      yield chunk;
    }
  }
  try {
    return await retryWhileBusy(() => post(server, file.name, ReadableStream.from(chunks())));
  } catch (cause) {
    const reason = cause instanceof ServerError ? cause.message : "The connection was lost.";
    const advice = "Import it again: nothing is stored twice.";
    throw new Error(`${file.name} is not wholly imported. ${reason} ${advice}`, { cause });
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
  const read = (): AsyncIterable<Uint8Array> =>
    copy.createReadStream({ start: 0, autoClose: false, highWaterMark: 256 * 1024 });
  return await upload(server, { ...pipe, size, read }, progress);
}

async function post(server: string, name: string, body: BodyInit): Promise<ImportReport> {
  const init = { method: "POST", headers: UPLOAD_HEADERS, body };
  return await (await callServer(server, uploadPath(name), init)).json();
}
