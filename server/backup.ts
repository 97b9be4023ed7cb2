import { HttpError } from "./http/route.ts";
import { writeSnapshot } from "./store/file/snapshot.ts";
import type { Store } from "./store/store.ts";

/**
 * The database's file as it is now, with everything that has been acknowledged.
 *
 * @throws {HttpError} 409 if there is no file, or it cannot be copied. An export still works then.
 */
export async function streamSnapshot(
  { database: { file } }: Store,
  signal: AbortSignal,
): Promise<ReadableStream<Uint8Array>> {
  if (file === null) throw new HttpError(409, "The database is not a file. Export it instead.");
  const folder = await Deno.makeTempDir({ prefix: "nodeartifact-" });
  try {
    await writeSnapshot(file.path, `${folder}/snapshot.db`, signal);
    // An open file can still be read once its folder is gone, and then leaves nothing behind.
    return (await Deno.open(`${folder}/snapshot.db`)).readable;
  } catch (error) {
    throw new HttpError(409, `Cannot copy the database: ${(error as Error).message}.`);
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}
