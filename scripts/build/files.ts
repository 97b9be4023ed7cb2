import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { DENO_FLAGS } from "../../packaging/deno_flags.ts";
import { VERSION } from "../../packaging/version.ts";

/** Replacements for the modules that read package.json or deno.json, which the packages lack. */
export const CONSTANTS: Record<string, string> = {
  "packaging/version.ts": `export const VERSION: string = ${JSON.stringify(VERSION)};\n`,
  "packaging/deno_flags.ts": `export const DENO_FLAGS = ${JSON.stringify(DENO_FLAGS)};\n`,
};

export function write(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export function writeJson(path: string, value: object): void {
  write(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Writes a JSR package's deno.json, licence and README. */
export function describePackage(folder: string, name: string, fields: object): void {
  writeJson(`${folder}/deno.json`, {
    name: `@nodeartifact/${name}`,
    version: VERSION,
    license: manifest.license,
    ...fields,
    lock: false,
    // Git ignores dist/, and `deno publish` would too.
    publish: { exclude: ["!."] },
  });
  copyFileSync("LICENSE", `${folder}/LICENSE`);
  copyFileSync(`packaging/${name}.md`, `${folder}/README.md`);
}
