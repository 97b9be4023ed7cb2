import { type Command, InvalidArgumentError, Option } from "commander";
import {
  type ArgumentForm,
  argumentOf,
  type Arguments,
  type Question,
  QUESTIONS,
} from "../../model/explorer/questions.ts";
import { serverOption } from "./client.ts";
import { withExamples } from "./examples.ts";

/** Where the traces are: in files when any are named, else on the server. */
export interface SourceFlags {
  server: string;
  file?: string[];
}

export interface QuestionFlags extends SourceFlags, Arguments {
  json?: boolean;
}

export function withSource(command: Command): Command {
  return command.addOption(serverOption()).option(
    "--file <path>",
    "read this trace file or folder, with no server; repeatable",
    (path, earlier: string[] = []) => [...earlier, path],
  );
}

/** The command that asks a question, with all its options. The caller adds its operands. */
export function questionCommand(
  program: Command,
  question: Question,
  examples: readonly string[],
): Command {
  const { purpose, options } = QUESTIONS[question];
  const command = program.command(question).description(purpose);
  for (const name of options) command.addOption(optionOf(name, argumentOf(question, name)));
  command.option("--json", "print the answer as JSON");
  return withExamples(withSource(command), examples);
}

function optionOf(name: string, form: ArgumentForm): Option {
  if (form.type === "flag") return new Option(`--${name}`, form.meaning);
  if (form.type === "text") {
    return new Option(`--${name} <${form.placeholder ?? name}>`, form.meaning);
  }
  const { min, max = Infinity } = form;
  return new Option(`--${name} <number>`, form.meaning).argParser((text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Infinity ? `${min} up` : `${min} to ${max}`;
    throw new InvalidArgumentError(`It takes a whole number from ${range}.`);
  });
}
