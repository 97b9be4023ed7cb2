import type { Command } from "commander";
import type { Comparison } from "../model/compare/comparison.ts";
import { splitIds } from "./shared/operands.ts";
import { questionCommand, type QuestionFlags } from "./shared/question_command.ts";

/** The exit codes of diff(1). */
const [SAME, DIFFERENT, NOT_KNOWN] = [0, 1, 2];

interface Flags extends QuestionFlags {
  exitCode?: boolean;
}

export function addDiffCommand(program: Command): void {
  questionCommand(program, "diff", [
    "diff 49b7 5a84",
    "diff 49b7 5a84 --row 7",
    "diff 5a84",
    "diff before.jsonl after.jsonl --exit-code",
    "diff 49b7 5a84 traces/",
  ])
    .argument(
      "[trace|path...]",
      "two trace ids or two files; one id is compared with the run that it edits",
    )
    .option("--exit-code", "exit with 1 if the runs differ, 2 if that is not known, and else 0")
    .action(async (operands: string[], { exitCode, ...flags }: Flags) => {
      // An error must not read as a difference.
      if (exitCode) Deno.exitCode = NOT_KNOWN;
      const { ids: [a, b], paths } = splitIds(operands, 2);
      const { answer } = await import("./shared/answer.ts");
      const reply = await answer("diff", { a, b, ...flags }, paths);
      if (exitCode && reply.kind === "diff") Deno.exitCode = exitCodeOf(reply);
    });
}

function exitCodeOf({ a, b, divergence, counts, hasContent }: Comparison): number {
  if (a.status === "running" || b.status === "running") return NOT_KNOWN;
  if (divergence !== null) return DIFFERENT;
  return counts.unknown > 0 || !hasContent ? NOT_KNOWN : SAME;
}
