// The testing entry shares its readers with the server, which may use whatever Deno has.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ROOT } from "../library/support.ts";

const NEWER_THAN_NODE_20 = new RegExp(
  [
    /^\s*(?:await )?using \w+ =/,
    /\b(?:Map|Object)\.groupBy\(|\bIterator\.from\(|Array\.fromAsync\(|URL\.parse\(|\bDeno\./,
    /Promise\.(?:withResolvers|try)\(|RegExp\.escape\(/,
    /\.(?:values|keys|entries)\(\)\s*\.(?:map|flatMap|filter|reduce|some|every|find|take|toArray)\(/,
    /\.(?:union|intersection|difference|isSubsetOf|(?:to|from|setFrom)(?:Hex|Base64))\(/,
  ].map(({ source }) => source).join("|"),
  "m",
);

Deno.test("nothing that the testing entry loads needs more than Node 20", () => {
  const files = new Set([join(ROOT, "testing.ts")]);
  const found = [];
  for (const file of files) {
    const code = readFileSync(file, "utf8").replace(/^\s*(?:\/?\*|\/\/).*$/gm, "");
    for (
      const [, path] of code.matchAll(
        /^(?:import|export) (?!type )(?:[^;]*? from )?"(\.[^"]+\.ts)";/gm,
      )
    ) {
      files.add(join(dirname(file), path));
    }
    const [use] = NEWER_THAN_NODE_20.exec(code) ?? [];
    if (use) found.push(`${relative(ROOT, file)}: ${use.trim()}`);
  }
  assert.ok(files.size > 100);
  assert.deepEqual(found, []);
});
