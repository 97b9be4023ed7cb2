import type { Command } from "commander";
import { argumentOf } from "../model/explorer/questions.ts";
import { splitIds } from "./shared/operands.ts";
import { questionCommand, type QuestionFlags } from "./shared/question_command.ts";

export function addShowCommand(program: Command): void {
  questionCommand(program, "show", [
    "show 7e59",
    "show 7e59 --step 2",
    "show 7e59 --span 3fa1 --part prompt",
    "show run.jsonl",
  ])
    .argument(
      "[trace|path...]",
      `${argumentOf("show", "trace").meaning}; and trace files or folders`,
    )
    .action(async (operands: string[], flags: QuestionFlags) => {
      const { ids: [trace, span], paths } = splitIds(operands, 2);
      const { answer } = await import("./shared/answer.ts");
      await answer("show", { trace, span, ...flags }, paths);
    });
}
