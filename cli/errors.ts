import type { Command } from "commander";
import { argumentOf } from "../model/explorer/questions.ts";
import { splitIds } from "./shared/operands.ts";
import { questionCommand, type QuestionFlags } from "./shared/question_command.ts";

export function addErrorsCommand(program: Command): void {
  questionCommand(program, "errors", [
    "errors",
    "errors 7e59",
    "errors --query 'service:support after:2h'",
    "errors run.jsonl",
  ])
    .argument(
      "[trace|path...]",
      `${argumentOf("errors", "trace").meaning}; and trace files or folders`,
    )
    .action(async (operands: string[], flags: QuestionFlags) => {
      const { ids: [trace], paths } = splitIds(operands, 1, " A search goes after --query.");
      const { answer } = await import("./shared/answer.ts");
      await answer("errors", { trace, ...flags }, paths);
    });
}
