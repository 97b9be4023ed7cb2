// A store of a million short agent traces, each with a question, a thread and an experiment.
import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { prepareLoad, sendLoad, STANDARD_SHAPE } from "./load.ts";
import { bytesOnDisk, type Figure, get, memoryOf, milliseconds, timed } from "./measure.ts";
import { Traffic } from "./traffic.ts";
import { timeTrends } from "./trends.ts";

const ROUNDS = 10;
const RARE_WORD = "xylophones";

export async function benchMillion(seed: number, traces: number): Promise<Figure[]> {
  using folder = tempFolder();
  const database = `${folder.path}/bench.db`;
  const traffic = new Traffic(seed);
  const samples: string[] = [];
  return [
    ...await fill(database, traffic, traces, samples),
    ...await timeReads(database, samples),
    ...await timeFigures(database),
  ];
}

async function timeFigures(database: string): Promise<Figure[]> {
  await using server = await spawnServer(database);
  const figures = await timeTrends(server);
  return [...figures, {
    name: "memory after the trends",
    value: memoryOf(server.pid).now,
    unit: "MB",
  }];
}

async function fill(
  database: string,
  traffic: Traffic,
  traces: number,
  samples: string[],
): Promise<Figure[]> {
  await using server = await spawnServer(database);
  const rates: number[] = [];
  let count = 0;
  while (rates.length < ROUNDS) {
    const load = prepareLoad(3 * traces / ROUNDS, () => {
      const run = traffic.briefRun(count === 0 ? `Where are my ${RARE_WORD}?` : undefined);
      if (count++ % 5000 === 0) samples.push(run[0].traceId);
      return run;
    }, STANDARD_SHAPE);
    const ms = await milliseconds(async () => {
      await sendLoad(`${server.url}/v1/traces`, load);
      await get(server, "/api/v1/traces?limit=1");
    });
    rates.push(load.spans / ms * 1000);
  }
  return [
    { name: "ingest, the first tenth", value: rates[0], unit: "spans/s" },
    { name: "ingest, the last tenth", value: rates.at(-1)!, unit: "spans/s" },
    { name: "on disk", value: bytesOnDisk(database) / traces, unit: "bytes/trace" },
    { name: "memory after the load", value: memoryOf(server.pid).now, unit: "MB" },
  ];
}

async function timeReads(database: string, samples: string[]): Promise<Figure[]> {
  await using server = await spawnServer(database);
  const { trace: oldest } = await (async () => {
    await using other = await spawnServer(database);
    return await other.json(`/api/v1/traces/${samples[0]}`);
  })();
  const search = (q: string, found: number) => async (): Promise<void> => {
    const { traces } = await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`);
    if (traces.length !== found) {
      throw new Error(`${q} found ${traces.length} traces, not ${found}.`);
    }
  };
  const figures = [
    await timed("first list page after a start", 1, () => get(server, "/")),
    await timed("first search, a word of the oldest trace", 1, search(RARE_WORD, 1)),
    await timed("later searches for a word", 5, search("where are my xylo", 1)),
    await timed(
      "first search by filters that nothing passes",
      1,
      search("status:failed tokens:>1m", 0),
    ),
    await timed("later searches by filters", 5, search("model:gpt cost:>5 duration:>1ms", 0)),
    await timed("a search for a thread", 5, search(`thread:${oldest.thread}`, 1)),
    await timed("a search for a part of an id", 5, search(samples[0].slice(4, 20), 1)),
    await timed("a search for three letters that nothing has", 3, search("qzx", 0)),
    await timed("first text: search for a rare word", 1, search(`text:${RARE_WORD}`, 1)),
    await timed("later text: searches for it", 5, search(`text:${RARE_WORD}`, 1)),
    await timed("page: the newest 100 traces", 21, (turn) => get(server, `/?limit=${turn}`)),
    await timed(
      "page: a trace",
      samples.length,
      (turn) => get(server, `/traces/${samples[turn]}/timeline`),
    ),
    await timed("page: experiments, over every trace", 1, () => get(server, "/experiments")),
    await timed(
      "the count for a deletion of 3% of the store",
      1,
      () => get(server, "/api/v1/deletion?q=status:failed"),
    ),
  ];
  const { now, peak } = memoryOf(server.pid);
  return [
    ...figures,
    { name: "memory after the reads", value: now, unit: "MB" },
    { name: "memory at its peak", value: peak, unit: "MB" },
    await timed(
      "delete a trace",
      11,
      (turn) => get(server, `/api/v1/traces/${samples[turn]}`, { method: "DELETE" }),
    ),
  ];
}
