import { installDenokv } from "../interop/denokv/install.ts";
import { decodeRequest } from "../server/otlp/decode.ts";
import { startKvConnect } from "../tests/support/kv_connect.ts";
import { spawnServer } from "../tests/support/process.ts";
import { prepareConversations } from "./conversation_load.ts";
import { type Load, sendLoad } from "./load.ts";
import { cpuMsOf, type Figure, get, milliseconds, type Server } from "./measure.ts";

/** The first spans are not timed: each instance compiles its code while it takes them. */
const WARM_UP_SPANS = 18_000, TIMED_SPANS = 53_000;
const ROUND_TRIP_MS = 20;
const SLICES = 4, SLICE_MS = 10;

interface Setup {
  instances: number;
  senders: number;
  /** Each instance runs only a quarter of the time, so that four do not compete for the cores. */
  isSliced?: boolean;
}

const SETUPS: readonly Setup[] = [
  { instances: 1, senders: 8 },
  { instances: 4, senders: 8 },
  { instances: 1, senders: 64 },
  { instances: 4, senders: 64 },
  { instances: 1, senders: 64, isSliced: true },
  { instances: 4, senders: 64, isSliced: true },
];

/** Sends the conversation load to one and to four instances, with the real denokv 20 ms away. */
export async function benchInstances(seed: number): Promise<Figure[]> {
  const denokv = await installDenokv();
  const { bodies, headers } = prepareConversations(seed, "GenAI", WARM_UP_SPANS + TIMED_SPANS);
  const { length } = prepareConversations(seed, "GenAI", WARM_UP_SPANS).bodies;
  const [warmUp, load] = [bodies.slice(0, length), bodies.slice(length)].map((bodies): Load => {
    const spans = bodies.reduce((sum, body) => sum + decodeRequest(body).spans.length, 0);
    return { bodies, headers, spans, connections: 64 };
  });
  const figures: Figure[] = [];
  for (const setup of SETUPS) {
    const { instances, senders, isSliced } = setup;
    const label = `${instances}${isSliced ? " sliced" : ""} with ${senders} senders`;
    const measured = await round(denokv, setup, warmUp, { ...load, connections: senders });
    for (const { name, ...figure } of measured) {
      figures.push({ name: `${label}: ${name}`, ...figure });
    }
  }
  return figures;
}

/** Lets each instance run in its own slice of time, and stops it in the others, until disposal. */
function sliceTime(instances: readonly Server[]): Disposable {
  let slice = 0;
  const timer = setInterval(() => {
    slice = (slice + 1) % SLICES;
    instances.forEach(({ pid }, at) => Deno.kill(pid, at === slice ? "SIGCONT" : "SIGSTOP"));
  }, SLICE_MS);
  return {
    [Symbol.dispose](): void {
      clearInterval(timer);
      for (const { pid } of instances) Deno.kill(pid, "SIGCONT");
    },
  };
}

async function round(denokv: string, setup: Setup, warmUp: Load, load: Load): Promise<Figure[]> {
  await using database = startKvConnect({ denokv, roundTripMs: ROUND_TRIP_MS });
  await using stack = new AsyncDisposableStack();
  const start = async (): Promise<Server> =>
    stack.use(await spawnServer(database.url, [], database.env));
  const instances = await Promise.all(Array.from({ length: setup.instances }, start));
  // Any sender may take the next request, so every trace is spread over all the instances.
  const endpoints = instances.map(({ url }) => `${url}/v1/traces`);
  await sendLoad(endpoints, warmUp);
  const cpuMs = (): number => instances.reduce((sum, { pid }) => sum + cpuMsOf(pid), 0);
  const [usageBefore, cpuBefore] = [{ ...database.usage }, cpuMs()];
  if (setup.isSliced) stack.use(sliceTime(instances));
  const seconds = await sendLoad(endpoints, load);
  // The instance that has worked least is not the one that summarises, so it has most to catch up.
  const [reader] = instances.toSorted((a, b) => cpuMsOf(a.pid) - cpuMsOf(b.pid));
  const listMs = await milliseconds(() => get(reader, "/"));
  const cpu = cpuMs() - cpuBefore;
  const perThousand = (kind: "readUnits" | "writeUnits"): number =>
    (database.usage[kind] - usageBefore[kind]) * 1000 / load.spans;
  const figures = [
    { name: "ingest", value: load.spans / seconds, unit: "spans/s" },
    { name: "until listed", value: load.spans / (seconds + listMs / 1000), unit: "spans/s" },
    { name: "the list, straight after", value: listMs, unit: "ms" },
    { name: "processor time for 1,000 spans", value: cpu * 1000 / load.spans, unit: "ms" },
    { name: "1,000 spans", value: perThousand("writeUnits"), unit: "write units" },
    { name: "1,000 spans", value: perThousand("readUnits"), unit: "read units" },
  ];
  const stored = await instances.at(-1)!.countSpans();
  const sent = warmUp.spans + load.spans;
  if (stored !== sent) throw new Error(`${stored} of ${sent} spans were stored.`);
  return figures;
}
