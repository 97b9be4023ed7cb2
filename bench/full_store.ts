import { runCli, spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { toProtobuf } from "../tests/support/spans.ts";
import { prepareLoad, sendLoad, STANDARD_SHAPE } from "./load.ts";
import {
  bytesOnDisk,
  type Figure,
  get,
  memoryOf,
  milliseconds,
  percentile,
  type Server,
  timed,
} from "./measure.ts";
import { Traffic } from "./traffic.ts";

const SPANS_PER_ROUND = 130_000;
const RARE_WORD = "xylophones";
const TURNS = 41;

/** Fills a store with agent runs, then times everything that reads from it. */
export async function benchFullStore(seed: number, spans: number): Promise<Figure[]> {
  using folder = tempFolder();
  const database = `${folder.path}/bench.db`;
  const traffic = new Traffic(seed);
  const traceIds: string[] = [];
  const figures = await fill(database, traffic, spans, traceIds);
  figures.push(
    await timed("start to first answer", 5, async () => {
      await using server = await spawnServer(database);
      await get(server, "/health");
    }),
  );
  await using server = await spawnServer(database);
  // Each turn takes another trace, from all over the store, so that no cache answers.
  const anyTrace = (): string => traffic.prose.pick(traceIds);
  figures.push(...await timeReads(server, anyTrace), ...await timeCommands(server, anyTrace));
  figures.push({ name: "memory after the reads", value: memoryOf(server.pid).now, unit: "MB" });
  figures.push(
    await timed(
      "delete a trace",
      11,
      (turn) => get(server, `/api/v1/traces/${traceIds[turn * 50 + 1]}`, { method: "DELETE" }),
    ),
    await timed(
      "delete a search's results, 3% of the store",
      1,
      () => get(server, "/api/v1/traces?q=status:failed", { method: "DELETE" }),
    ),
  );
  return figures;
}

async function fill(
  database: string,
  traffic: Traffic,
  spans: number,
  traceIds: string[],
): Promise<Figure[]> {
  await using server = await spawnServer(database);
  await server.send(toProtobuf(traffic.agentRun(`Where are my ${RARE_WORD}?`)));
  const send = (count: number): Promise<number> => {
    const load = prepareLoad(count, () => {
      const run = traffic.agentRun();
      traceIds.push(run[0].traceId);
      return run;
    }, STANDARD_SHAPE);
    return sendLoad(`${server.url}/v1/traces`, load);
  };
  let seconds = 0;
  let rate = 0;
  for (let left = spans; left > 0; left -= SPANS_PER_ROUND) {
    const count = Math.min(left, SPANS_PER_ROUND);
    const taken = await send(count);
    seconds += taken;
    rate = count / taken;
  }
  const figures = [
    { name: "ingest, the whole load", value: spans / seconds, unit: "spans/s" },
    { name: "ingest, its last 130,000 spans", value: rate, unit: "spans/s" },
    { name: "on disk", value: bytesOnDisk(database) / spans, unit: "bytes/span" },
    { name: "memory after the load", value: memoryOf(server.pid).now, unit: "MB" },
  ];

  await get(server, "/");
  const waits: number[] = [];
  let sending = true;
  const sent = send(Math.min(spans, SPANS_PER_ROUND) / 2).finally(() => sending = false);
  while (sending) waits.push(await milliseconds(() => get(server, "/")));
  await sent;
  traceIds.pop();
  return [...figures, {
    name: "list page during full-rate ingest, 95th percentile",
    value: percentile(waits, 0.95),
    unit: "ms",
  }];
}

async function timeReads(server: Server, anyTrace: () => string): Promise<Figure[]> {
  const search = async (q: string): Promise<void> => {
    const { traces } = await server.json(`/api/v1/traces?${new URLSearchParams({ q })}`);
    if (!traces.at(-1)?.input.includes(RARE_WORD)) throw new Error(`${q} missed the oldest trace`);
  };
  const figures = [
    await timed("first list page after start", 1, () => get(server, "/")),
    await timed("first search after start", 1, () => search(RARE_WORD)),
    await timed("search, only the oldest trace matches", TURNS, () => search(RARE_WORD)),
    await timed(
      "the same with filters",
      TURNS,
      () => search(`${RARE_WORD} -status:running tokens:>10 model:gpt`),
    ),
    await timed("text: search for a rare word", 1, () => search(`text:${RARE_WORD}`)),
    await timed("the same again", 5, () => search(`text:${RARE_WORD}`)),
  ];
  const samples: { trace: string; span: string; thread: string }[] = [];
  while (samples.length < TURNS) {
    const { trace, spans } = await server.json(`/api/v1/traces/${anyTrace()}`);
    samples.push({ trace: trace.traceId, span: spans[2].spanId, thread: trace.thread });
  }
  const spanPath = (turn: number): string =>
    `/traces/${samples[turn].trace}/spans/${samples[turn].span}`;
  const paths: Record<string, (turn: number) => string> = {
    "page: newest 100 traces": () => "/",
    "page: graph view": () => `/traces/${anyTrace()}`,
    "page: timeline": () => `/traces/${anyTrace()}/timeline`,
    "page: span of an open trace": spanPath,
    "page: thread": (turn) => `/threads/${samples[turn].thread}`,
    "page: compare": () => `/compare?a=${anyTrace()}&b=${anyTrace()}`,
    "page: experiments": () => "/experiments",
    "API: newest 100 traces": () => "/api/v1/traces",
    "API: trace": () => `/api/v1/traces/${anyTrace()}`,
    "API: span of an open trace": (turn) => `/api/v1${spanPath(turn)}`,
    "API: notes": () => `/api/v1/traces/${anyTrace()}/notes`,
    "API: compare": () => `/api/v1/compare?a=${anyTrace()}&b=${anyTrace()}`,
    "API: experiments": () => "/api/v1/experiments",
    "API: export a trace": () => `/api/v1/export?trace=${anyTrace()}`,
    "API: text: search for a common word": () => "/api/v1/traces?q=text:refund",
  };
  for (const [name, path] of Object.entries(paths)) {
    figures.push(await timed(name, TURNS, (turn) => get(server, path(turn))));
  }
  return figures;
}

async function timeCommands(server: Server, anyTrace: () => string): Promise<Figure[]> {
  const commands: Record<string, () => string[]> = {
    list: () => [],
    search: () => [RARE_WORD],
    show: () => [anyTrace()],
    errors: () => [anyTrace()],
    diff: () => [anyTrace(), anyTrace()],
    export: () => [anyTrace()],
  };
  const figures: Figure[] = [];
  for (const [command, args] of Object.entries(commands)) {
    figures.push(
      await timed(`command: ${command}`, 5, async () => {
        const { code, stderr } = await runCli([command, ...args(), "--server", server.url]);
        if (code !== 0) throw new Error(`${command} failed: ${stderr}`);
      }),
    );
  }
  return figures;
}
