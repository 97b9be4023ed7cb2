import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** A folder, kept between runs, to install one tool or one environment in. */
export function toolFolder(name: string): string {
  const cache = Deno.env.get("XDG_CACHE_HOME") || join(homedir(), ".cache");
  const folder = join(cache, "nodeartifact-interop", name);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Runs a step of an installation, and shows its output. */
export async function runStep(
  [program, ...args]: string[],
  options: Deno.CommandOptions = {},
): Promise<void> {
  const { code } = await new Deno.Command(program, { args, ...options }).spawn().status;
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} ended with status ${code}.`);
}

/** The prefix for a command that is to run at the lowest priority. */
export const NICE: readonly string[] = ["nice", "-n", "19"];

/** Runs `install` unless the folder has exactly these packages. Other processes wait meanwhile. */
export async function installOnce(
  folder: string,
  packages: readonly string[],
  install: () => Promise<void>,
): Promise<void> {
  const path = join(folder, "installed.txt");
  using record = await Deno.open(path, { create: true, write: true });
  await record.lock(true);
  if (await Deno.readTextFile(path) === packages.join("\n")) return;
  await install();
  await Deno.writeTextFile(path, packages.join("\n"));
}
