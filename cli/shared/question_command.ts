import { type Command, InvalidArgumentError, Option } from "commander";
import {
  type Arguments,
  MAX_LIMIT,
  MEANINGS,
  PURPOSES,
  type Question,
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

/** A command with its own options, and then those that every question has. */
export function questionCommand(
  program: Command,
  question: Question,
  options: readonly Option[],
  examples: readonly string[],
): Command {
  const command = program.command(question).description(PURPOSES[question]);
  for (const option of options) command.addOption(option);
  command.addOption(numberOption("limit", 1, MAX_LIMIT))
    .option("--json", "print the answer as JSON");
  return withExamples(withSource(command), examples);
}

export function numberOption(name: keyof typeof MEANINGS, min: number, max = Infinity): Option {
  return new Option(`--${name} <number>`, MEANINGS[name]).argParser((text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Infinity ? `${min} up` : `${min} to ${max}`;
    throw new InvalidArgumentError(`It takes a whole number from ${range}.`);
  });
}

export function textOption(name: keyof typeof MEANINGS, value: string = name): Option {
  return new Option(`--${name} <${value}>`, MEANINGS[name]);
}

export function flagOption(name: keyof typeof MEANINGS): Option {
  return new Option(`--${name}`, MEANINGS[name]);
}

export function pagingOptions(): Option[] {
  return [numberOption("offset", 0), flagOption("full")];
}
