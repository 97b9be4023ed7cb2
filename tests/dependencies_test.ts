import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import config from "../deno.json" with { type: "json" };

/** The type checker loads these without an import. */
const IMPLICIT = ["@types/node"];

function* sourcesIn(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".git") || ["dist", "node_modules"].includes(entry.name)) continue;
    if (entry.isDirectory()) yield* sourcesIn(path);
    else if (/\.tsx?$/.test(entry.name)) yield readFileSync(path, "utf8");
  }
}

Deno.test("every package in deno.json is imported somewhere", () => {
  const imported = new Set(IMPLICIT);
  for (const source of sourcesIn(join(import.meta.dirname, ".."))) {
    for (const [, name] of source.matchAll(/\b(?:from |import[ (])"((?:@[^/"]+\/)?[^/"]+)/g)) {
      imported.add(name);
    }
  }
  const packages = Object.keys(config.imports).filter((name) => /^npm:/.test(config.imports[name]));
  assert.deepEqual(packages.filter((name) => !imported.has(name)), []);
});
