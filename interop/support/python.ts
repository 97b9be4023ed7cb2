import { existsSync } from "node:fs";
import { join } from "node:path";
import { runStep, toolFolder } from "./tools.ts";

const UV = "uv==0.14.0";
/** Every sender supports it, and NOOA no earlier one. */
const PYTHON = "3.12";

/**
 * The interpreter of an environment that has these pinned requirements. It is made on first use.
 *
 * @example
 * const python = await pythonWith("litellm", ["litellm==1.115.1"]);
 */
export async function pythonWith(name: string, requirements: readonly string[]): Promise<string> {
  const folder = toolFolder(`python-${name}`);
  const python = join(folder, "bin", "python");
  await installOnce(folder, requirements, async () => {
    const uv = await findUv();
    // A Python that is missing is an error, and is not downloaded. One of pyenv's will do.
    const env = { UV_PYTHON_DOWNLOADS: "never", UV_NO_PROGRESS: "1", PYENV_VERSION: PYTHON };
    const venv = [uv, "venv", "-q", "--allow-existing", "--python", PYTHON, folder];
    if (!existsSync(python)) await runStep(venv, { env });
    await runStep([...NICE, uv, "pip", "install", "-q", "--python", python, ...requirements], {
      env,
    });
  });
  return python;
}

/** Runs an installation at the lowest priority. */
export const NICE: readonly string[] = ["nice", "-n", "19"];

/** Installs into a folder unless it has just these packages. Other processes wait meanwhile. */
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

async function findUv(): Promise<string> {
  const folder = toolFolder("uv");
  const pip = ["python3", "-m", "pip", "install", "-q", "--upgrade", "--target", folder, UV];
  await installOnce(folder, [UV], () => runStep(pip));
  return join(folder, "bin", "uv");
}
