import { fileURLToPath } from "node:url";
import { spawnListener, spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { type Load, prepareLoad, sendLoad, STANDARD_SHAPE } from "./load.ts";
import { bytesOnDisk, type Figure, median, memoryOf } from "./measure.ts";
import { Traffic } from "./traffic.ts";

const BASELINE = fileURLToPath(new URL("baseline.ts", import.meta.url));

interface Round {
  rate: number;
  bytes: number;
  memory: number;
  peak: number;
}

async function measureRound(start: typeof spawnServer, load: Load): Promise<Round> {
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

/** Sends the same agent traffic to this server and to the baseline, in alternating rounds. */
export async function benchBaseline(
  seed: number,
  spans: number,
  rounds: number,
): Promise<Figure[]> {
  const traffic = new Traffic(seed);
  const load = prepareLoad(spans, () => traffic.agentRun(), STANDARD_SHAPE);
  const ours: Round[] = [];
  const baseline: Round[] = [];
  for (let round = 0; round < rounds; round++) {
    ours.push(await measureRound(spawnServer, load));
    baseline.push(await measureRound(spawnBaseline, load));
  }
  const figures = (name: string, results: Round[]): Figure[] => {
    const medianOf = (field: keyof Round): number => median(results.map((result) => result[field]));
    return [
      { name: `${name}: ingest`, value: medianOf("rate"), unit: "spans/s" },
      { name: `${name}: on disk`, value: medianOf("bytes"), unit: "bytes/span" },
      { name: `${name}: memory after the load`, value: medianOf("memory"), unit: "MB" },
      { name: `${name}: memory at its peak`, value: medianOf("peak"), unit: "MB" },
    ];
  };
  const sent = load.bodies.reduce((sum, body) => sum + body.length, 0);
  const ratios = ours.map(({ rate }, round) => rate / baseline[round].rate);
  return [
    { name: "as sent", value: sent / spans, unit: "bytes/span" },
    ...figures("nodeartifact", ours),
    ...figures("baseline", baseline),
    { name: "nodeartifact against the baseline", value: median(ratios), unit: "times" },
  ];
}
