import { type Command, InvalidArgumentError } from "commander";
import { CASE_LIMITS } from "../model/datasets/case.ts";
import type { DatasetFlags } from "./dataset_add.ts";
import { withExamples } from "./shared/examples.ts";
import { withSource } from "./shared/question_command.ts";
import { withSelection } from "./shared/selection.ts";

const EXAMPLES = [
  "dataset add cases.jsonl 4bf92f35",
  'dataset add cases.csv --search "score.thumbs:1 after:7d"',
  "dataset add cases.jsonl --file traces/",
];

export function addDatasetCommand(program: Command): void {
  const add = program.command("dataset").description("keep cases for evaluate() in a file")
    .command("add");
  withExamples(withSource(withSelection(add)), EXAMPLES)
    .description("add a case for each trace, with its input, and its answer as the expected value")
    .argument("<dataset>", "a JSON Lines or CSV file, which is made if it does not exist")
    .argument("[trace...]", "trace ids, or their starts")
    .option(
      "--limit <number>",
      "take at most this many traces, the newest",
      parseLimit,
      CASE_LIMITS.usual,
    )
    .action(async (path: string, traces: string[], flags: DatasetFlags) => {
      const { addToDataset } = await import("./dataset_add.ts");
      await addToDataset(path, traces, flags);
    });
}

function parseLimit(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= CASE_LIMITS.most) return Number(text);
  throw new InvalidArgumentError(`It takes a whole number from 1 to ${CASE_LIMITS.most}.`);
}
