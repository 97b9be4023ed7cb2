import { Command } from "commander";
import { manifest } from "./build/manifest.ts";
import { addServeCommand } from "./cli/serve.ts";

const program = new Command("nodeartifact").description("See what an AI agent did, and why.");

// Each command loads what it needs only when it runs.
addServeCommand(program, manifest);

try {
  await program.parseAsync(Deno.args, { from: "user" });
} catch (error) {
  console.error(`nodeartifact: ${(error as Error).message}`);
  Deno.exit(1);
}
