import { type Command, InvalidArgumentError } from "commander";
import type { RerunFlags } from "./rerun/run_rerun.ts";
import { serverOption } from "./shared/client.ts";
import { withExamples } from "./shared/examples.ts";

const HELP = `
Serves the recorded answers as OpenAI, Anthropic and Gemini would, and points the command there.
It exits with 0 when the run went as recorded, and otherwise prints the first divergence.`;

const EXAMPLES = [
  "rerun refund.jsonl --run-tools -- python agent.py",
  "rerun 4bf92f35 --run-tools --live-from 3 -- node agent.js",
  "rerun refund.jsonl --run-tools --live-from divergence --save -- python agent.py",
  'rerun 4bf92f35 --run-tools --live-from divergence --replace "lookup=Timed out" -- ./agent',
];

export function addRerunCommand(program: Command): void {
  const command = program.command("rerun")
    .description("run a program again, with its model calls answered from a recording")
    .usage("[options] <source> -- <command...>")
    .argument("<source>", "a trace file, a trace's id, or the address of a trace or thread")
    .argument("<command...>", "the program and its arguments, after --")
    .option("--run-tools", "let the program run its tools for real")
    .option(
      "--live-from <step>",
      "ask the real model from a model call's number, a step's name or span id, or divergence",
      (text) => /^\d{1,7}$/.test(text) ? Number(text) : text,
    )
    .option("--replace <tool=result>", "show the model another result; repeatable", addResult, {})
    .option("--save [file]", "write the new run as a recording; by default over the source")
    .option("--thread", "the source is the id of a thread")
    .addOption(serverOption())
    .addHelpText("after", HELP)
    .action(async (source: string, words: string[], flags: RerunFlags) => {
      const { runRerun } = await import("./rerun/run_rerun.ts");
      Deno.exit(await runRerun(source, words, flags));
    });
  withExamples(command, EXAMPLES);
}

function addResult(text: string, earlier: Record<string, string>): Record<string, string> {
  const [, tool, result] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (tool) return { ...earlier, [tool]: result };
  throw new InvalidArgumentError('Write it like "lookup=No such order".');
}
