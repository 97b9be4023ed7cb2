import { installDenokv } from "../interop/denokv/install.ts";
import { startKvConnect } from "../tests/support/kv_connect.ts";
import { spawnServer } from "../tests/support/process.ts";
import { type ConversationLoad, prepareConversations } from "./conversation_load.ts";
import { sendLoad } from "./load.ts";
import { cpuMsOf, type Figure, get, milliseconds, type Server } from "./measure.ts";

const SPANS = 18_000;
const ROUND_TRIP_MS = 20;

/** The conversation load on one and on four instances, with the real denokv 20 ms away. */
export async function benchInstances(seed: number): Promise<Figure[]> {
  const denokv = await installDenokv();
  const load = prepareConversations(seed, "GenAI", SPANS);
  const figures: Figure[] = [];
  for (const [instances, connections] of [[1, 8], [4, 8], [1, 32], [4, 32]]) {
    for (const { name, ...figure } of await round(denokv, instances, { ...load, connections })) {
      figures.push({ name: `${instances} with ${connections} senders: ${name}`, ...figure });
    }
  }
  return figures;
}

async function round(denokv: string, count: number, load: ConversationLoad): Promise<Figure[]> {
  await using database = startKvConnect({ denokv, roundTripMs: ROUND_TRIP_MS });
  await using stack = new AsyncDisposableStack();
  const start = async (): Promise<Server> =>
    stack.use(await spawnServer(database.url, [], database.env));
  const instances = await Promise.all(Array.from({ length: count }, start));
  const cpuMs = (): number => instances.reduce((sum, { pid }) => sum + cpuMsOf(pid), 0);
  const [usageBefore, cpuBefore] = [{ ...database.usage }, cpuMs()];
  // Each request goes to the next instance, so every trace is spread over all of them.
  const seconds = await sendLoad(instances.map(({ url }) => `${url}/v1/traces`), load);
  const listMs = await milliseconds(() => get(instances[0], "/"));
  const cpu = cpuMs() - cpuBefore;
  const perThousand = (kind: "readUnits" | "writeUnits"): number =>
    (database.usage[kind] - usageBefore[kind]) * 1000 / load.spans;
  const figures = [
    { name: "ingest", value: load.spans / seconds, unit: "spans/s" },
    { name: "the list, straight after", value: listMs, unit: "ms" },
    { name: "processor time for 1,000 spans", value: cpu * 1000 / load.spans, unit: "ms" },
    { name: "1,000 spans", value: perThousand("writeUnits"), unit: "write units" },
    { name: "1,000 spans", value: perThousand("readUnits"), unit: "read units" },
  ];
  const stored = await instances.at(-1)!.countSpans();
  if (stored !== load.spans) throw new Error(`${stored} of ${load.spans} spans were stored.`);
  return figures;
}
