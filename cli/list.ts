import type { Command } from "commander";
import { missingPath } from "./shared/operands.ts";
import { questionCommand, type QuestionFlags } from "./shared/question_command.ts";

export function addListCommand(program: Command): void {
  questionCommand(program, "list", [
    "list",
    "list --limit 5 --json",
    "list traces/",
    "list --server https://traces.example.com",
  ])
    .argument("[path...]", "trace files or folders to read in place of a server")
    .action(async (paths: string[], flags: QuestionFlags) => {
      const stray = missingPath(paths);
      if (stray !== undefined) {
        throw new Error(
          `"${stray}" is no file or folder. To filter runs, use nodeartifact search.`,
        );
      }
      const { answer } = await import("./shared/answer.ts");
      await answer("list", flags, paths);
    });
}
