import type { Command } from "commander";

/** Ends a command's help with examples, each given without the program's name. */
export function withExamples(command: Command, examples: readonly string[]): Command {
  const lines = examples.map((example) => `  nodeartifact ${example}`);
  return command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
}
