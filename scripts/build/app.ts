import { bundle } from "./bundle.ts";
import { graphOf } from "./deno.ts";
import { write } from "./files.ts";
import { noticesFor } from "./notices.ts";

const ENTRY = "packaging/launched.ts";
const PACK_WORKER = "server/store/writing/pack_worker.ts";
/** Mermaid needs a DOM and is among the assets already. A second copy would double the package. */
const BROWSER_ONLY = {
  mermaid: `export default {}; throw new Error("Mermaid runs only in the browser.");`,
};

/**
 * Writes the command line and server as plain JavaScript that imports no package. It needs no
 * import map, JSX setting or download, and each route still loads when it is first asked for.
 */
export async function bundleApp(folder: string): Promise<void> {
  await bundle(["--minify", "--code-splitting", "--outdir", `${folder}/app`, ENTRY], BROWSER_ONLY);
  await bundle(["--minify", "--output", `${folder}/app/pack_worker.js`, PACK_WORKER]);
  write(`${folder}/THIRD_PARTY_NOTICES.txt`, noticesFor(await graphOf(ENTRY)));
}
