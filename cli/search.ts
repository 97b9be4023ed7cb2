import type { Command } from "commander";
import { searchHelp } from "../model/search/help.ts";
import { joinTerms, splitTerms } from "./shared/operands.ts";
import { questionCommand, type QuestionFlags } from "./shared/question_command.ts";

export function addSearchCommand(program: Command): void {
  const command = questionCommand(program, "search", [
    "search refund status:failed",
    'search text:"out of stock" -service:staging',
    "search 'duration>5s' after:2h",
    "search refund traces/",
  ]);
  command
    .argument("<term|path...>", "words and filters, and trace files or folders such as traces/")
    .addHelpText("after", () => `\nSyntax:\n${searchHelp().replace(/^/gm, "  ")}`)
    // A term that starts with one dash excludes, so these commands have no short flags.
    .allowUnknownOption()
    .action(async (operands: string[], flags: QuestionFlags) => {
      const unknown = operands.find((operand) => /^--[a-z]/.test(operand));
      if (unknown) command.error(`error: unknown option '${unknown}'`);
      const { terms, paths } = splitTerms(operands.filter((operand) => operand !== "--"));
      const { answer } = await import("./shared/answer.ts");
      await answer("search", { query: joinTerms(terms), ...flags }, paths);
    });
}
