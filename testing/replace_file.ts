import { chmod, mkdir, realpath, rename, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import process from "node:process";

/** Writes a file whole or not at all. One that exists keeps its mode, and a link stays a link. */
export async function replaceFile(path: string, content: string | Uint8Array): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const before = await stat(target).catch(() => undefined);
  const temporary = `${target}.${process.pid}.tmp`;
  await mkdir(dirname(target), { recursive: true });
  await writeFile(temporary, content);
  if (before) await chmod(temporary, before.mode);
  await rename(temporary, target);
}
