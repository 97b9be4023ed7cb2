// Writes the packages to dist/. docs/install.md says what each is.
import { cpSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundleApp } from "./build/app.ts";
import { writeCommand } from "./build/command.ts";
import { writeServe } from "./build/serve.ts";
import { packTracing, writeTracing } from "./build/tracing.ts";

Deno.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

await Promise.all([
  bundleApp("dist/jsr/serve"),
  writeTracing("dist/jsr/tracing").then(() => packTracing("dist/jsr/tracing", "dist/npm/tracing")),
]);
cpSync("dist/jsr/serve", "dist/nodeartifact", { recursive: true });
await Promise.all([
  writeServe("dist/jsr/serve"),
  writeCommand("dist/nodeartifact", "dist/npm/tracing"),
]);
