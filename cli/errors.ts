import type { Command } from "commander";
import { MEANINGS } from "../model/explorer/questions.ts";
import { splitIds } from "./shared/operands.ts";
import {
  pagingOptions,
  questionCommand,
  type QuestionFlags,
  textOption,
} from "./shared/question_command.ts";

export function addErrorsCommand(program: Command): void {
  questionCommand(program, "errors", [
    textOption("query", "search"),
    ...pagingOptions(),
    textOption("cursor"),
  ], [
    "errors",
    "errors 7e59",
    "errors --query 'service:support after:2h'",
    "errors run.jsonl",
  ])
    .argument("[trace|path...]", `${MEANINGS.failedTrace}; and trace files or folders`)
    .action(async (operands: string[], flags: QuestionFlags) => {
      const { ids: [trace], paths } = splitIds(operands, 1, " A search goes after --query.");
      const { answer } = await import("./shared/answer.ts");
      await answer("errors", { trace, ...flags }, paths);
    });
}
