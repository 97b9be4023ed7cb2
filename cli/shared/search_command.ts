import type { Command } from "commander";
import { type Question, QUESTIONS } from "../../model/explorer/questions.ts";
import { searchHelp } from "../../model/search/help.ts";
import { joinTerms, splitTerms } from "./operands.ts";
import { questionCommand, type QuestionFlags } from "./question_command.ts";

/** The command for a question whose operands are the terms of a search, and any paths. */
export function searchCommand(
  program: Command,
  question: Question,
  examples: readonly string[],
): void {
  const isRequired = QUESTIONS[question].required === "query";
  const command = questionCommand(program, question, examples);
  command
    .argument(
      isRequired ? "<term|path...>" : "[term|path...]",
      "words and filters, and trace files or folders such as traces/",
    )
    .addHelpText("after", () => `\nSyntax:\n${searchHelp().replace(/^/gm, "  ")}`)
    // A term that starts with one dash excludes, so these commands have no short flags.
    .allowUnknownOption()
    .action(async (operands: string[], flags: QuestionFlags) => {
      const unknown = operands.find((operand) => /^--[a-z]/.test(operand));
      if (unknown) command.error(`error: unknown option '${unknown}'`);
      const { terms, paths } = splitTerms(
        operands.filter((operand) => operand !== "--"),
        isRequired,
      );
      const { answer } = await import("./answer.ts");
      await answer(question, { query: joinTerms(terms) || undefined, ...flags }, paths);
    });
}
