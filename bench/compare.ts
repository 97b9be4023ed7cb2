// Times the comparison of two long runs, and a command that shows one of them.
import { agentRun, pages } from "../tests/support/agent_runs.ts";
import { runCli, spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { toProtobuf, traceId } from "../tests/support/spans.ts";
import { type Figure, get, printFigure, timed } from "./measure.ts";

const TURNS = 3;

export async function benchCompare(): Promise<Figure[]> {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/compare.db`);
  // Each turn has a pair of its own, so that none is answered from memory.
  for (let trace = 1; trace <= 2 * TURNS; trace++) {
    const turns = pages(1000, (page) => `Page ${page === 900 ? trace : page}`);
    await server.send(toProtobuf(agentRun(trace, { turns, history: 6 })));
  }
  const open = (pair: number, rest = ""): Promise<string> =>
    get(server, `/compare?a=${traceId(2 * pair + 1)}&b=${traceId(2 * pair + 2)}${rest}`);
  async function show(): Promise<void> {
    const { code, stderr } = await runCli(["show", traceId(1), "--server", server.url]);
    if (code !== 0) throw new Error(`show failed: ${stderr}`);
  }
  return [
    await timed("Compare two runs of 2,000 steps", TURNS, (turn) => open(turn)),
    await timed("Open another row of them", TURNS, (turn) => open(TURNS - 1, `&row=${turn + 1}`)),
    await timed("nodeartifact show on one of them, from start to exit", TURNS, show),
  ];
}

if (import.meta.main) (await benchCompare()).forEach(printFigure);
