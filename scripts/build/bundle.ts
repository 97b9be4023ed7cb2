import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import config from "../../deno.json" with { type: "json" };
import { deno } from "./deno.ts";
import { CONSTANTS, write, writeJson } from "./files.ts";

/** Runs `deno bundle` on the repository, with `stubs` as the source of some packages or files. */
export async function bundle(
  args: string[],
  stubs: Record<string, string> = {},
): Promise<void> {
  const urlOf = (path: string): string => pathToFileURL(path).href;
  const folder = Deno.makeTempDirSync();
  try {
    // An entry that points into the repository would bring back its deno.json, and undo the stubs.
    const imports = Object.fromEntries(
      Object.entries(config.imports).filter(([, target]) => target.startsWith("npm:")),
    );
    for (const [name, source] of Object.entries({ ...CONSTANTS, ...stubs })) {
      const standIn = resolve(folder, `${name.replace(/\W/g, "_")}.ts`);
      write(standIn, source);
      // The other entries of a package stay what they were.
      if (name in imports) imports[`${name}/`] = `${imports[name].replace("npm:", "npm:/")}/`;
      imports[name.endsWith(".ts") ? urlOf(name) : name] = urlOf(standIn);
    }
    const { compilerOptions, nodeModulesDir } = config;
    writeJson(`${folder}/deno.json`, { compilerOptions, nodeModulesDir, imports });
    Deno.copyFileSync("deno.lock", `${folder}/deno.lock`);
    await deno(["bundle", "--config", `${folder}/deno.json`, ...args]);
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}
