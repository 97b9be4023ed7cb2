import { existsSync } from "node:fs";
import { join } from "node:path";
import { installOnce, NICE, runStep, toolFolder } from "./tools.ts";

const UV = "uv==0.14.0";
/** Every sender supports this version, and NOOA supports no earlier one. */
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
    // uv must use an installed Python, which may be pyenv's, and never download one.
    const env = { UV_PYTHON_DOWNLOADS: "never", UV_NO_PROGRESS: "1", PYENV_VERSION: PYTHON };
    const venv = [uv, "venv", "-q", "--allow-existing", "--python", PYTHON, folder];
    if (!existsSync(python)) await runStep(venv, { env });
    await runStep([...NICE, uv, "pip", "install", "-q", "--python", python, ...requirements], {
      env,
    });
  });
  return python;
}

async function findUv(): Promise<string> {
  const folder = toolFolder("uv");
  const pip = ["python3", "-m", "pip", "install", "-q", "--upgrade", "--target", folder, UV];
  await installOnce(folder, [UV], () => runStep(pip));
  return join(folder, "bin", "uv");
}
