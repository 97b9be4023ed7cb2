// A recorded run of 60 turns with a 20 KB system prompt, run again in a test and by the command.
import { tool } from "@langchain/core/tools";
import { createAgent } from "langchain";
import { z } from "zod";
import { ScriptedModel, type Turn } from "../examples/scripted_model.ts";
import {
  enableTracing,
  exporters,
  flushTraces,
  instrument,
  withSession,
  withSpan,
} from "../mod.ts";
import { evaluate, rerun } from "../testing.ts";
import { runCli } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { type Figure, printFigure, timed } from "./measure.ts";

const TURNS = 60;
const TIMES = 5;

/** The clock reading keeps every prompt from being the recorded one word for word. */
const systemPrompt = (): string =>
  `It is ${new Date().toISOString()}. ${"Follow rule 17 with care. ".repeat(800)}`;
const pageOf = (page: number): object => ({ page, text: `Line of page ${page}. `.repeat(50) });

/** The same conversation, with a model at OPENAI_BASE_URL. */
const PROGRAM = `
  const messages = [
    { role: "system", content: (${systemPrompt})() },
    { role: "user", content: "Read it all." },
  ];
  while (true) {
    const body = JSON.stringify({ model: "gpt-6-luna", messages });
    const url = Deno.env.get("OPENAI_BASE_URL") + "/chat/completions";
    const { choices: [{ message }] } = await (await fetch(url, { method: "POST", body })).json();
    if (!message.tool_calls) break;
    const [{ id, function: call }] = message.tool_calls;
    const content = JSON.stringify((${pageOf})(JSON.parse(call.arguments).page));
    messages.push(message, { role: "tool", tool_call_id: id, content });
  }`;

export async function benchRerun(): Promise<Figure[]> {
  using folder = tempFolder();
  const turns: Turn[] = Array.from({ length: TURNS - 1 }, (_, page) => ({
    calls: [{ id: `call_${page}`, name: "read", args: { page } }],
  }));
  const read = tool(({ page }) => pageOf(page), {
    name: "read",
    description: "Reads a page.",
    schema: z.object({ page: z.number() }),
  });
  const run = (): Promise<unknown> => {
    const model = new ScriptedModel([...turns, { text: "Done." }]);
    return instrument(createAgent({ model, tools: [read], systemPrompt: systemPrompt() })).invoke(
      { messages: [{ role: "user", content: "Read it all." }] },
      { recursionLimit: 3 * TURNS, configurable: { thread_id: "run" } },
    );
  };
  enableTracing({ exporters: [exporters.jsonl(folder.path)] });
  await run();
  await flushTraces();
  enableTracing({ exporters: [] });
  const file = `${folder.path}/run.jsonl`;
  return [
    { name: `The recording of ${TURNS} turns`, value: Deno.statSync(file).size / 1e6, unit: "MB" },
    await timed("The agent's own work, untraced, with a scripted model", TIMES, run),
    await timed("rerun() of it, the first in a process", 1, () => rerun(file, run)),
    await timed("rerun() of it, later", TIMES, () => rerun(file, run)),
    await timed("nodeartifact rerun of it, from start to exit", 3, async () => {
      const { code, stderr } = await runCli([
        "rerun",
        file,
        "--run-tools",
        "--",
        Deno.execPath(),
        "eval",
        PROGRAM,
      ]);
      if (code !== 0) throw new Error(stderr);
    }),
    ...await benchManyCalls(folder.path),
  ];
}

/** Runs with many small calls, where matching them to the recording is most of the work. */
async function benchManyCalls(folder: string): Promise<Figure[]> {
  const numbers = (count: number): number[] => Array.from({ length: count }, (_, at) => at);
  const ask = (input: string): Promise<string> =>
    withSpan("chat", { model: "gpt-6-luna", input }, () => Promise.resolve("Yes"));
  const callTools = (): void =>
    withSpan("agent", () => {
      for (const id of numbers(3000)) withSpan("tool_execution.get", { input: { id } }, () => id);
    });
  const evaluateAll = (): Promise<unknown> =>
    evaluate({
      name: "bench",
      data: numbers(1000).map((at) => ({ input: `Question ${at}`, expected: "Yes" })),
      task: ({ input }) => ask(input),
      scorers: { exact: ({ output, expected }) => output === expected },
      quiet: true,
    });
  const figures: Figure[] = [];
  const works = { "3,000 tool calls": callTools, "evaluate() of 1,000 cases": evaluateAll };
  for (const [at, [name, work]] of Object.entries(works).entries()) {
    enableTracing({ exporters: [exporters.jsonl(folder)] });
    const record = async (): Promise<void> => {
      await withSession(`many${at}`, () => work());
      await flushTraces();
    };
    figures.push(await timed(`${name}, traced to a file`, 1, record));
    enableTracing({ exporters: [] });
    const again = (): Promise<unknown> => rerun(`${folder}/many${at}.jsonl`, () => work());
    figures.push(await timed(`${name}, in rerun()`, 3, again));
  }
  return figures;
}

if (import.meta.main) (await benchRerun()).forEach(printFigure);
