import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import config from "../../deno.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { deno, graphOf } from "./deno.ts";
import { CONSTANTS, describePackage, write, writeJson } from "./files.ts";

const EXPORTS = { ".": "./mod.ts", "./auto": "./auto.ts", "./testing": "./testing.ts" };
const PEERS: Record<string, string> = manifest.peerDependencies;

/** Writes the JSR package @nodeartifact/tracing: the files and packages that its entries import. */
export async function writeTracing(folder: string): Promise<void> {
  const graphs = await Promise.all(Object.values(EXPORTS).map(graphOf));
  const imported = new Set<string>();
  for (const { specifier, dependencies = [] } of graphs.flatMap(({ modules }) => modules)) {
    if (!specifier.startsWith("file:")) continue;
    const path = relative(".", fileURLToPath(specifier)).replaceAll("\\", "/");
    if (path === "package.json") continue;
    write(`${folder}/${path}`, CONSTANTS[path] ?? readFileSync(path, "utf8"));
    for (const { specifier } of dependencies) imported.add(specifier);
  }
  const imports = Object.entries(config.imports)
    .filter(([name]) => imported.values().some((used) => `${used}/`.startsWith(`${name}/`)))
    .map(([name, target]) => [name, name in PEERS ? `npm:${name}@${PEERS[name]}` : target]);
  describePackage(folder, "tracing", { exports: EXPORTS, imports: Object.fromEntries(imports) });
}

/** Compiles the JSR package in `source` to the npm package of the same name. */
export async function packTracing(source: string, folder: string): Promise<void> {
  const tarball = resolve(folder, "package.tgz");
  mkdirSync(folder, { recursive: true });
  await deno(["pack", "--allow-dirty", "--no-source-maps", "--output", tarball], source);
  execFileSync("tar", ["-xzf", "package.tgz", "--strip-components=1"], { cwd: folder });
  rmSync(tarball);

  const packed = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const { keywords, engines, peerDependencies, peerDependenciesMeta } = manifest;
  writeJson(`${folder}/package.json`, {
    ...packed,
    description: "Records what an AI agent did as OpenTelemetry spans",
    keywords,
    engines,
    repository: (manifest as { repository?: unknown }).repository,
    // Two copies of @opentelemetry/api do not share a context, so it is the application's own.
    dependencies: Object.fromEntries(
      Object.entries(packed.dependencies).filter(([name]) => !(name in PEERS)),
    ),
    peerDependencies,
    peerDependenciesMeta,
  });
}
