// Every command that reads, and every MCP tool, on a small store and on a large one.
import { readFileSync } from "node:fs";
import { agentRun, pages } from "../tests/support/agent_runs.ts";
import { callTool } from "../tests/support/mcp.ts";
import { runCli, spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { traceId } from "../tests/support/spans.ts";
import { prepareLoad, sendLoad, STANDARD_SHAPE } from "./load.ts";
import { cpuMsOf, type Figure, get, printFigure, type Server } from "./measure.ts";
import { Prose } from "./prose.ts";
import { type JsonSpan, Traffic } from "./traffic.ts";

const SIZES = {
  small: { traces: 100, turns: 5, tools: 20 },
  large: { traces: 100_000, turns: 300, tools: 50_000 },
};

/** The traces are two long runs that differ late, and one with many tool calls. */
const [LONG, EDITED, WIDE] = [1, 2, 3].map(traceId);
const QUESTIONS: [label: string, question: string, args: Record<string, string | number>][] = [
  ["list", "list", {}],
  ["search by words", "search", { query: "order status:completed" }],
  ["search inside messages", "search", { query: "text:xylophones" }],
  ["show a long run", "show", { trace: LONG }],
  ["show a late step of it", "show", { trace: LONG, step: 9 }],
  ["show a wide run", "show", { trace: WIDE }],
  ["errors of a wide run", "errors", { trace: WIDE }],
  ["errors of all runs", "errors", {}],
  ["diff two long runs", "diff", { a: LONG, b: EDITED }],
  ["stats by tool", "stats", { by: "tool" }],
  ["common", "common", { query: "error:*" }],
];
const OPERANDS = ["query", "trace", "a", "b"];

/** The figures are processor time, of the server and the command together. */
export async function benchCommands(seed: number): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, size] of Object.entries(SIZES)) {
    using folder = tempFolder();
    const database = `${folder.path}/commands.db`;
    await fill(database, seed, size);
    figures.push(...await timeQuestions(database, name));
  }
  return figures;
}

export async function fill(database: string, seed: number, size = SIZES.large): Promise<void> {
  await using server = await spawnServer(database);
  const send = (spans: number, next: () => JsonSpan[], spansPerRequest: number): Promise<number> =>
    sendLoad(
      `${server.url}/v1/traces`,
      prepareLoad(spans, next, { ...STANDARD_SHAPE, spansPerRequest, connections: 1 }),
    );
  const traffic = new Traffic(seed);
  await send(3 * size.traces, () => traffic.briefRun(), 512);
  for (const trace of [1, 2]) {
    const prose = new Prose(seed);
    const system = prose.text(5000).slice(0, 20_000);
    const turns = pages(size.turns, () => prose.text(200));
    if (trace === 2) turns.at(-2)![0].result = "Only xylophones are left.";
    const spans = agentRun(trace, { system, turns, history: Infinity });
    await send(spans.length, () => spans, 8);
  }
  const uses = pages(size.tools).flat();
  const failing = uses.map((use, at) => at % 19 === 0 ? { ...use, error: "Timed out" } : use);
  const turns = Object.values(Object.groupBy(failing, (_, at) => Math.floor(at / 100)));
  const wide = agentRun(3, { turns: turns as typeof uses[], history: 2 });
  await send(wide.length, () => wide, 512);
  await get(server, "/api/v1/traces?limit=1");
}

/** MCP asks first, so it pays for opening the traces, and the command finds them in memory. */
export async function timeQuestions(database: string, size: string): Promise<Figure[]> {
  await using server = await spawnServer(database);
  await callTool(server.url, "show", {});
  const figures: Figure[] = [];
  for (const [label, question, args] of QUESTIONS) {
    const words = Object.entries(args).flatMap(([name, value]) =>
      OPERANDS.includes(name) ? `${value}` : [`--${name}`, `${value}`]
    );
    const command = async (): Promise<void> => {
      const { code, stderr } = await runCli([question, ...words, "--server", server.url]);
      if (code !== 0) throw new Error(stderr);
    };
    const overMcp = await cpuMs(server, () => callTool(server.url, question, args));
    figures.push(
      { name: `${size}: ${label}, over MCP`, value: overMcp, unit: "ms" },
      { name: "  again, as a command", value: await cpuMs(server, command), unit: "ms" },
    );
  }
  return figures;
}

async function cpuMs(server: Server, action: () => Promise<unknown>): Promise<number> {
  const used = (): number => {
    const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ")
      .slice(13, 15).map(Number);
    return cpuMsOf(server.pid) + (user + system) * 10;
  };
  const before = used();
  await action();
  return used() - before;
}

if (import.meta.main) (await benchCommands(1)).forEach(printFigure);
