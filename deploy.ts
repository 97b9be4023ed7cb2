// The entry point for Deno Deploy. Its settings are the NODEARTIFACT_* variables of `serve`.
import { Command } from "commander";
import { manifest } from "./build/manifest.ts";
import { addServeCommand } from "./cli/serve.ts";
import { run } from "./cli/shared/run.ts";

const program = new Command("nodeartifact");
addServeCommand(program, manifest, true);
await run(program, ["serve", ...Deno.args]);
