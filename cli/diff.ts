import type { Command } from "commander";
import { splitIds } from "./shared/operands.ts";
import { questionCommand, type QuestionFlags } from "./shared/question_command.ts";

export function addDiffCommand(program: Command): void {
  questionCommand(program, "diff", [
    "diff 49b7 5a84",
    "diff 49b7 5a84 --row 7",
    "diff 5a84",
    "diff before.jsonl after.jsonl",
    "diff 49b7 5a84 traces/",
  ])
    .argument(
      "[trace|path...]",
      "two trace ids or two files; one id is compared with the run that it edits",
    )
    .action(async (operands: string[], flags: QuestionFlags) => {
      const { ids: [a, b], paths } = splitIds(operands, 2);
      const { answer } = await import("./shared/answer.ts");
      await answer("diff", { a, b, ...flags }, paths);
    });
}
