import { stdout } from "node:process";
import {
  type ArgumentName,
  type Arguments,
  type HintFormat,
  type Question,
  QUESTIONS,
} from "../../model/explorer/questions.ts";
import type { Reply } from "../../model/explorer/replies.ts";
import { replyText } from "../../model/explorer/reply_text.ts";
import { stringifyJson } from "../../model/text/json.ts";
import { printable } from "../../model/text/printable.ts";
import { shellWord } from "../../model/text/shell_word.ts";
import { DEFAULT_SERVER } from "./client.ts";
import { asOperands } from "./operands.ts";
import type { QuestionFlags } from "./question_command.ts";
import { askFiles, askServer, diffFiles } from "./sources.ts";

/** Asks a question of files, if any are named, or else of the server, and prints the answer. */
export async function answer(
  question: Question,
  { server, file = [], json, ...args }: QuestionFlags,
  operandPaths: readonly string[],
): Promise<Reply> {
  const paths = [...operandPaths, ...file];
  const isOfTwoFiles = question === "diff" && paths.length === 2 && args.a === undefined;
  const reply = isOfTwoFiles
    ? await diffFiles(paths, args)
    : await (paths.length > 0 ? await askFiles(paths) : askServer(server))(question, args);

  const usual = Deno.env.get("NODEARTIFACT_SERVER") ?? DEFAULT_SERVER;
  const formatHint: HintFormat = (next, args, side) => {
    const named = isOfTwoFiles && next === "diff" ? { ...args, a: undefined, b: undefined } : args;
    const files = isOfTwoFiles && side ? [paths[side === "a" ? 0 : 1]] : paths;
    const source = files.flatMap((path) => takesTerms(next) ? ["--file", path] : asPath(path));
    const remote = paths.length === 0 && server !== usual ? ["--server", server] : [];
    return ["nodeartifact", next, ...wordsOf(next, named), ...source, ...remote].map(shellWord)
      .join(
        " ",
      );
  };
  print(json ? safeJson(reply) : printable(replyText(reply, args, formatHint)));
  return reply;
}

function takesTerms(question: Question): boolean {
  return QUESTIONS[question].operands.includes("query");
}

function wordsOf(question: Question, args: Arguments): string[] {
  const { operands } = QUESTIONS[question];
  const flags = Object.entries(args).flatMap(([name, value]) => {
    if (value === undefined || operands.includes(name as ArgumentName)) return [];
    return value === true ? [`--${name}`] : [`--${name}`, String(value)];
  });
  const values = operands.flatMap((name) => args[name] as string ?? []);
  return [...takesTerms(question) ? values.flatMap(asOperands) : values, ...flags];
}

/** Puts `./` before a path that could be taken for an id or a flag. */
function asPath(path: string): string {
  return /^[\da-f]+$|^-./i.test(path) ? `./${path}` : path;
}

/** JSON with terminal control characters escaped, so that they are neither obeyed nor lost. */
function safeJson(value: unknown): string {
  return stringifyJson(value, 2).replace(
    /[^\n -~]/g,
    (unit) => printable(unit) || `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function print(text: string): void {
  // A reader such as `head` may close the pipe when it has had enough.
  stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  stdout.write(`${text}\n`);
}
