// Writes build/: the browser's files and the manifest that the server mounts. It does nothing when
// no source has changed.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { bundle } from "./build/bundle.ts";

const SOURCES = [
  ...["islands", "components", "model", "static", "routes", "scripts", "standalone"],
  ...["server/http", "server/viewer", "server/explorer"],
];

/**
 * The viewer in a shared file uses these stand-ins for modules that need a server or are too large.
 */
const STAND_INS = {
  "node:buffer": "buffer.ts",
  "node:crypto": "crypto.ts",
  "mermaid": "mermaid.ts",
  "model/span/event_loop.ts": "event_loop.ts",
  "server/explorer/picker.ts": "picker.ts",
  "server/store/notes/notes.ts": "notes.ts",
};

/**
 * Nearly every page uses these small modules. The bundler makes a chunk for each set of islands
 * that share a module, and many tiny chunks compress badly. So every island is made to import all
 * of these, which puts them into one chunk.
 */
const COMMON = [
  "components/browser/mod.ts",
  "components/compare/edit_link.tsx",
  "components/actions/dataset_button.tsx",
  "components/actions/delete_button.tsx",
  "components/deleted_notice.tsx",
  "components/actions/download_button.tsx",
  "components/icons.tsx",
  "components/on_demand.ts",
  "components/page/base_path.ts",
  "components/rerun/links.tsx",
  "components/actions/share_button.tsx",
  "components/span/fold.tsx",
  "components/spend.tsx",
  "components/status.tsx",
  "components/time.tsx",
  "components/trace/heading.tsx",
  "components/trace/figure.tsx",
  "components/try_again.tsx",
  "components/values/collapsed.ts",
  "components/values/copy_action.tsx",
  "components/browser/use_fetched.ts",
  "islands/copy_button.tsx",
  "islands/deletion_watch.tsx",
  "components/browser/shortcuts.ts",
  "components/browser/typed_text.ts",
  "components/search/address.ts",
  "components/browser/follow.ts",
  "model/search/terms.ts",
  "model/trace/spend.ts",
  "model/views/addresses.ts",
];

Deno.chdir(fileURLToPath(new URL("..", import.meta.url)));

function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => /\.\w+$/.test(path) && !/_test\.tsx?$/.test(path))
    .sort();
}

function digest(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("base64url").slice(0, 16);
}

function fingerprint(): string {
  const paths = SOURCES.flatMap((folder) => filesIn(folder).map((path) => `${folder}/${path}`));
  return digest(
    [...paths, "deno.json", "deno.lock"].map((path) => {
      const { size, mtimeMs } = statSync(path);
      return `${path} ${size} ${mtimeMs}`;
    }).join("\n"),
  );
}

function lazyImports(folder: string, files: string[]): string {
  const lines = files.map((file) =>
    `  ${JSON.stringify(file.replace(/\.tsx?$/, ""))}: () => import("../${folder}/${file}"),\n`
  );
  return `{\n${lines.join("")}}`;
}

/**
 * Writes an entry for each file in islands/, and the tables by which the server and the browser
 * find them.
 */
function writeIslands(): void {
  const files = filesIn("islands").filter((file) => /^\w+\.tsx$/.test(file));
  const names = files.map((file) => file.replace(".tsx", ""));
  writeFileSync(
    "build/islands.ts",
    names.map((name) => `import ${name} from "../islands/${name}.tsx";\n`).join("") +
      `export default { ${names.join(", ")} };\n`,
  );
  mkdirSync("build/entries");
  const common = COMMON.map((file) => `import "../../${file}";\n`).join("");
  for (const file of files) {
    const island = `export { default } from "../../islands/${file}";\n`;
    writeFileSync(`build/entries/${file}`, common + island);
  }
  writeFileSync(
    "build/app.ts",
    `import { hydrateIslands } from "../server/http/hydrate.ts";\n` +
      `hydrateIslands(${lazyImports("build/entries", files)});\n`,
  );
}

const FOR_BROWSER = ["--quiet", "--platform=browser", "--minify"];

async function bundleIslands(): Promise<void> {
  const bundler = new Deno.Command(Deno.execPath(), {
    args: ["bundle", ...FOR_BROWSER, "--code-splitting", "--outdir=build/browser", "build/app.ts"],
  });
  if (!(await bundler.spawn().status).success) Deno.exit(1);
}

async function bundleStandalone(): Promise<void> {
  const standIns = Object.entries(STAND_INS).map(([name, file]) => {
    const url = JSON.stringify(new URL(`../standalone/stand_ins/${file}`, import.meta.url));
    return [
      name,
      `export * from ${url};\nimport * as all from ${url};\nexport default all.default;`,
    ];
  });
  const file = "build/browser/standalone.js";
  const args = [...FOR_BROWSER, `--output=${file}`, "standalone/main.tsx"];
  await bundle(args, Object.fromEntries(standIns));
  const code = readFileSync(file, "utf8");
  // The bundler leaves such an import in, and the file would then never open.
  const builtIn = /(?:from|import)\s*"(node:[^"]+)"/.exec(code)?.[1];
  if (builtIn) throw new Error(`A shared file cannot import ${builtIn}. Add it to STAND_INS.`);
  // Not every browser can parse `using`, and the bundler leaves it. In a shared file every value is
  // in memory, so a `ValueReader` has nothing to release.
  writeFileSync(file, code.replace(/(?<=[;{}])using (?=[\w$]+=new )/g, "let "));
}

async function browserFiles(): Promise<Map<string, Uint8Array>> {
  // On a new machine Deno first installs esbuild, and two bundlers that do so at once may fail.
  await bundleIslands();
  await bundleStandalone();
  const files = new Map<string, Uint8Array>();
  for (const name of filesIn("build/browser")) {
    files.set(name, readFileSync(`build/browser/${name}`));
  }
  rmSync("build/browser", { recursive: true });

  const [styles, others] = [true, false].map((css) =>
    filesIn("static").filter((name) => name.endsWith(".css") === css)
  );
  for (const name of others) files.set(name, readFileSync(`static/${name}`));
  // The design tokens and base rules go first, so that a page's own rules override them.
  styles.sort((a, b) => Number(b.startsWith("base")) - Number(a.startsWith("base")));
  const stylesheet = styles.map((name) => readFileSync(`static/${name}`, "utf8")).join("\n");
  return files.set("styles.css", new TextEncoder().encode(stylesheet));
}

/** Assets are modules, because a package that runs from a registry has no files to read. */
function writeAssets(files: Map<string, Uint8Array>): string {
  mkdirSync("build/assets");
  const lines = Array.from(files, ([name, content]) => {
    const source = `export default "${
      gzipSync(content, { level: 9 }).toString("base64")
    }" as string;\n`;
    writeFileSync(`build/assets/${name}.ts`, source);
    return `  "${name}": { etag: "${
      digest(content)
    }", load: () => import("./assets/${name}.ts") },\n`;
  });
  return `{\n${lines.join("")}}`;
}

const stamp = `// Built from sources with the fingerprint ${fingerprint()}.\n`;
if (
  !existsSync("build/manifest.ts") || !readFileSync("build/manifest.ts", "utf8").startsWith(stamp)
) {
  console.error("Building the viewer…");
  rmSync("build", { recursive: true, force: true });
  mkdirSync("build");
  writeIslands();
  const assets = writeAssets(await browserFiles());
  writeFileSync(
    "build/manifest.tmp",
    `${stamp}import type { Manifest } from "../server/http/manifest.ts";\n` +
      `export const manifest: Manifest = {
routes: ${lazyImports("routes", filesIn("routes").filter((file) => file !== "_error.tsx"))},
errorRoute: () => import("../routes/_error.tsx"),
islands: () => import("./islands.ts"),
assets: ${assets},
};\n`,
  );
  // The manifest is written last and by a rename, so an interrupted build counts as stale.
  renameSync("build/manifest.tmp", "build/manifest.ts");
}
