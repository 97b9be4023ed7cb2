import type { Command } from "commander";
import { MEANINGS } from "../model/explorer/questions.ts";
import { splitIds } from "./shared/operands.ts";
import {
  flagOption,
  numberOption,
  pagingOptions,
  questionCommand,
  type QuestionFlags,
  textOption,
} from "./shared/question_command.ts";

export function addShowCommand(program: Command): void {
  questionCommand(program, "show", [
    numberOption("step", 1),
    textOption("span", "id"),
    textOption("part", "name"),
    flagOption("all"),
    ...pagingOptions(),
  ], [
    "show 7e59",
    "show 7e59 --step 2",
    "show 7e59 --span 3fa1 --part prompt",
    "show run.jsonl",
  ])
    .argument("[trace|path...]", `${MEANINGS.trace}; and trace files or folders`)
    .action(async (operands: string[], flags: QuestionFlags) => {
      const { ids: [trace, span], paths } = splitIds(operands, 2);
      const { answer } = await import("./shared/answer.ts");
      await answer("show", { trace, span, ...flags }, paths);
    });
}
