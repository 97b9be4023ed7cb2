import { fileURLToPath } from "node:url";
import { spawnListener, spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { type Load, prepareLoad, sendLoad, STANDARD_SHAPE } from "./load.ts";
import { bytesOnDisk, type Figure, median, memoryOf } from "./measure.ts";
import { Traffic } from "./traffic.ts";

const BASELINE = fileURLToPath(new URL("baseline.ts", import.meta.url));

interface Lap {
  rate: number;
  bytes: number;
  memory: number;
  peak: number;
}

async function lap(start: typeof spawnServer, load: Load): Promise<Lap> {
  using folder = tempFolder();
  const database = `${folder.path}/bench.db`;
  await using server = await start(database);
  const rate = load.spans / await sendLoad(`${server.url}/v1/traces`, load);
  const { now, peak } = memoryOf(server.pid);
  return { rate, bytes: bytesOnDisk(database) / load.spans, memory: now, peak };
}

function spawnBaseline(database: string): ReturnType<typeof spawnServer> {
  return spawnListener(Deno.execPath(), {
    args: ["run", "-A", "--quiet", BASELINE, "0", database],
  });
}

/** The same agent traffic to this server and to the baseline, in alternating runs. */
export async function benchBaseline(
  seed: number,
  spans: number,
  rounds: number,
): Promise<Figure[]> {
  const traffic = new Traffic(seed);
  const load = prepareLoad(spans, () => traffic.agentRun(), STANDARD_SHAPE);
  const ours: Lap[] = [];
  const baseline: Lap[] = [];
  for (let round = 0; round < rounds; round++) {
    ours.push(await lap(spawnServer, load));
    baseline.push(await lap(spawnBaseline, load));
  }
  const figures = (name: string, laps: Lap[]): Figure[] => [
    { name: `${name}: ingest`, value: median(laps.map((lap) => lap.rate)), unit: "spans/s" },
    { name: `${name}: on disk`, value: median(laps.map((lap) => lap.bytes)), unit: "bytes/span" },
    {
      name: `${name}: memory after the load`,
      value: median(laps.map((lap) => lap.memory)),
      unit: "MB",
    },
    { name: `${name}: memory at its peak`, value: median(laps.map((lap) => lap.peak)), unit: "MB" },
  ];
  const sent = load.bodies.reduce((sum, body) => sum + body.length, 0);
  const ratios = ours.map(({ rate }, round) => rate / baseline[round].rate);
  return [
    { name: "as sent", value: sent / spans, unit: "bytes/span" },
    ...figures("nodeartifact", ours),
    ...figures("baseline", baseline),
    { name: "nodeartifact against the baseline", value: median(ratios), unit: "times" },
  ];
}
