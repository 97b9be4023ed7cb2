import { readdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { bundle } from "./bundle.ts";
import { type Graph, graphOf } from "./deno.ts";
import { write } from "./files.ts";
import { noticesFor } from "./notices.ts";

const ENTRY = "packaging/launched.ts";
/** It imports the one package that a shared file's viewer has and the app has not. */
const STANDALONE = "standalone/stand_ins/crypto.ts";
const PACK_WORKER = "server/store/writing/pack_worker.ts";
const ZSTD = "@bokuweb/zstd-wasm";
/** Mermaid needs a DOM and is among the assets already. A second copy would double the package. */
const BROWSER_ONLY = {
  mermaid: `export default {}; throw new Error("Mermaid runs only in the browser.");`,
};

/**
 * Writes the command line and server as plain JavaScript that imports no package. It needs no
 * import map, JSX setting or download, and each route still loads when it is first asked for.
 */
export async function bundleApp(folder: string): Promise<void> {
  const graph = await graphOf(ENTRY);
  const stubs = { ...BROWSER_ONLY, [ZSTD]: embeddedZstd(graph) };
  await bundle(["--minify", "--code-splitting", "--outdir", `${folder}/app`, ENTRY], stubs);
  await bundle(["--minify", "--output", `${folder}/app/pack_worker.js`, PACK_WORKER], stubs);
  rebaseRequire(`${folder}/app`);
  write(`${folder}/THIRD_PARTY_NOTICES.txt`, noticesFor(graph, await graphOf(STANDALONE)));
}

/**
 * CommonJS packages get Node's own modules from a `require` that the bundler bases on the module's
 * URL, which fails when that is not a file. Any file will do as the base for those modules.
 */
function rebaseRequire(folder: string): void {
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".js"))) {
    const code = readFileSync(`${folder}/${file}`, "utf8");
    const rebased = code.replaceAll(
      "createRequire(import.meta.url)",
      "createRequire(Deno.execPath())",
    );
    if (rebased !== code) write(`${folder}/${file}`, rebased);
  }
}

/** Embeds the package's WebAssembly, because an app that is run from a URL cannot read it as a file. */
function embeddedZstd({ npmPackages }: Graph): string {
  const { localPath } = Object.values(npmPackages).find(({ name }) => name === ZSTD)!;
  const entry = JSON.stringify(pathToFileURL(`${localPath}/dist/web/index.web.js`).href);
  const wasm = readFileSync(`${localPath}/dist/web/zstd.wasm`, "base64");
  return `import { init as start } from ${entry};
    export * from ${entry};
    export const init = () => start(Uint8Array.fromBase64("${wasm}"));`;
}
