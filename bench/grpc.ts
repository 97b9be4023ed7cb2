import { connectGrpc } from "../tests/support/grpc.ts";
import { freePort } from "../tests/support/http.ts";
import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { prepareConversations } from "./conversation_load.ts";
import type { Dialect } from "./dialects.ts";
import { type Load, sendLoad } from "./load.ts";
import { cpuMsOf, type Figure, get, median, memoryOf, milliseconds } from "./measure.ts";

const SPANS = 10_000;
const ROUNDS = 3;
const TRANSPORTS = ["HTTP", "gRPC"] as const;

/** Sends the conversation load by HTTP and by gRPC in turn, each time to a new server. */
export async function benchGrpc(seed: number, dialect: Dialect): Promise<Figure[]> {
  const load = prepareConversations(seed, dialect, SPANS);
  const rounds: Figure[][] = [];
  while (rounds.length < ROUNDS) {
    const figures: Figure[] = [];
    for (const transport of TRANSPORTS) figures.push(...await round(load, transport));
    rounds.push(figures);
  }
  return rounds[0].map(({ name, unit }, at) => ({
    name: `${dialect}, ${name}`,
    value: median(rounds.map((figures) => figures[at].value)),
    unit,
  }));
}

async function round(load: Load, transport: typeof TRANSPORTS[number]): Promise<Figure[]> {
  using folder = tempFolder();
  const port = freePort();
  await using server = await spawnServer(`${folder.path}/bench.db`, [`--grpc-port=${port}`]);
  const cpuBefore = cpuMsOf(server.pid);
  const ms = await milliseconds(async () => {
    if (transport === "HTTP") await sendLoad(`${server.url}/v1/traces`, load);
    else await callWithLoad(`http://127.0.0.1:${port}`, load);
    await get(server, "/api/v1/traces?limit=1");
  });
  return [
    { name: `${transport}: ingest`, value: load.spans / ms * 1000, unit: "spans/s" },
    { name: `${transport}: processor time`, value: cpuMsOf(server.pid) - cpuBefore, unit: "ms" },
    { name: `${transport}: memory at its peak`, value: memoryOf(server.pid).peak, unit: "MB" },
  ];
}

async function callWithLoad(url: string, { bodies, connections }: Load): Promise<void> {
  const queue = bodies.values();
  await Promise.all(Array.from({ length: connections }, async () => {
    using client = connectGrpc(url);
    for (const body of queue) {
      const { code, message } = await client.send(body);
      if (code !== 0) throw new Error(`The receiver answered with status ${code}: ${message}`);
    }
  }));
}
