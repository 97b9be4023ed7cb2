import { existsSync } from "node:fs";
import { runStep, toolFolder } from "../support/tools.ts";

const VERSION = "0.14.0";

/** The path of denokv. The first call builds it with cargo, which takes some minutes. */
export async function installDenokv(): Promise<string> {
  const root = toolFolder(`denokv-${VERSION}`);
  const program = `${root}/bin/denokv`;
  if (!existsSync(program)) {
    await runStep(["cargo", "install", "denokv", "--version", VERSION, "--root", root]);
  }
  return program;
}
