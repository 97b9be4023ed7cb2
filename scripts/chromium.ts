// Finds Chromium for the tests and the benchmark, and installs it if there is none.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

export function findChromium(): string | undefined {
  const chosen = Deno.env.get("CHROME_PATH");
  if (chosen && !existsSync(chosen)) throw new Error(`CHROME_PATH names no file: ${chosen}`);
  const folders = (Deno.env.get("PATH") ?? "").split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return chosen || [...onPath, chromium.executablePath()].find((path) => existsSync(path));
}

async function run(command: string, ...args: string[]): Promise<void> {
  const env = { DEBIAN_FRONTEND: "noninteractive" };
  const { success } = await new Deno.Command(command, { args, env }).spawn().status;
  if (!success) throw new Error(`Cannot install Chromium: ${command} failed. Set CHROME_PATH.`);
}

if (import.meta.main && findChromium() === undefined) {
  if (Deno.uid() === 0 && existsSync("/etc/debian_version")) {
    await run("apt-get", "update", "-qq");
    await run("apt-get", "install", "-qq", "-y", "chromium");
  } else {
    await run(Deno.execPath(), "run", "-A", "playwright-core", "install", "chromium");
  }
  if (findChromium() === undefined) throw new Error("Cannot find Chromium. Set CHROME_PATH.");
}
