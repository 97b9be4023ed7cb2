import { statSync } from "node:fs";
import { printable } from "../../model/text/printable.ts";
import { temporary } from "./temporary.ts";

/** Replaces the file only once all is written, so a failed export leaves an earlier one as it was. */
export async function writeFile(path: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const existing = statSync(path, { throwIfNoEntry: false });
  // A device or a pipe is written to, never replaced.
  const isReplaced = existing?.isFile() ?? true;
  const target = existing?.isFile() ? await Deno.realPath(path) : path;
  const partial = isReplaced ? `${target}.${Deno.pid}.partial` : path;
  const file = await Deno.open(partial, { write: true, createNew: isReplaced, mode: 0o600 })
    .catch(cannotWrite(path));
  using _ = isReplaced ? temporary(partial) : null;
  const plain = ReadableStream.from(chunks) as ReadableStream<BufferSource & Uint8Array>;
  const bytes = path.endsWith(".gz") ? plain.pipeThrough(new CompressionStream("gzip")) : plain;
  await bytes.pipeTo(file.writable);
  if (isReplaced) await Deno.rename(partial, target);
}

export function cannotWrite(path: string): (cause: Error) => never {
  return (cause) => {
    throw new Error(`Cannot write ${path}: ${cause.message.replace(/ \(os error.*/s, "")}.`);
  };
}

/** Resolves with whether there was nothing to write. */
export async function writeStandardOutput(chunks: AsyncIterable<Uint8Array>): Promise<boolean> {
  const writer = Deno.stdout.writable.getWriter();
  // JSON leaves some control characters as they are.
  const decoder = Deno.stdout.isTerminal() ? new TextDecoder() : null;
  let isEmpty = true;
  try {
    for await (const chunk of chunks) {
      isEmpty = false;
      const text = decoder?.decode(chunk, { stream: true });
      await writer.write(text === undefined ? chunk : new TextEncoder().encode(printable(text)));
    }
  } catch (error) {
    // The reader, such as `head`, has seen enough.
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  }
  return isEmpty;
}
