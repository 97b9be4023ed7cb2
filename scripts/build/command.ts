import { chmodSync, cpSync, readFileSync } from "node:fs";
import manifest from "../../package.json" with { type: "json" };
import { bundle } from "./bundle.ts";
import { write } from "./files.ts";

/** Adds the launcher and the library to the bundled app, for the npm package nodeartifact. */
export async function writeCommand(folder: string, library: string): Promise<void> {
  checkDependencies(JSON.parse(readFileSync(`${library}/package.json`, "utf8")).dependencies);
  cpSync(library, `${folder}/library`, {
    recursive: true,
    filter: (path) => !/(package\.json|README\.md|LICENSE)$/.test(path),
  });
  const command = `${folder}/command.js`;
  await bundle(["--output", command, "packaging/command.ts"]);
  write(command, `#!/usr/bin/env node\n${readFileSync(command, "utf8")}`);
  chmodSync(command, 0o755);
}

/** npm reads package.json before it builds a git dependency, so the list cannot be generated. */
function checkDependencies(needed: Record<string, string>): void {
  const listed: Record<string, string> = manifest.dependencies;
  const names = new Set([...Object.keys(needed), ...Object.keys(listed)]);
  const wrong = [...names].filter((name) => listed[name] !== needed[name]);
  if (wrong.length === 0) return;
  const changes = wrong.map((name) =>
    needed[name] ? `set ${name} to ${needed[name]}` : `remove ${name}`
  );
  throw new Error(
    "package.json differs from what the library imports through deno.json. " +
      `In its dependencies, ${changes.join(", ")}.`,
  );
}
