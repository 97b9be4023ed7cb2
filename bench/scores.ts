// Scores on a large store, and evaluations: what sending, searching and comparing them takes.
import { DatasetFile } from "../model/datasets/dataset_file.ts";
import { configure } from "../mod.ts";
import { evaluate } from "../testing.ts";
import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { prepareLoad, sendLoad, STANDARD_SHAPE } from "./load.ts";
import { type Figure, get, memoryOf, milliseconds, type Server, timed } from "./measure.ts";
import { Traffic } from "./traffic.ts";

const TRACES = 100_000;
const SENDERS = 50;
const CASES = 2000;

export async function benchScores(seed: number): Promise<Figure[]> {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/bench.db`);
  return [...await timeScores(server, new Traffic(seed)), ...await timeEvaluations(server)];
}

async function timeScores(server: Server, traffic: Traffic): Promise<Figure[]> {
  const ids: string[] = [];
  const load = prepareLoad(3 * TRACES, () => {
    const run = traffic.briefRun();
    ids.push(run[0].traceId);
    return run;
  }, STANDARD_SHAPE);
  await sendLoad(`${server.url}/v1/traces`, load);
  const search = (q: string): Promise<string> =>
    get(server, `/api/v1/traces?${new URLSearchParams({ q })}`);
  await search("");

  /** Measures the rate of scores, up to the moment when the last one can be searched for. */
  async function rate(
    what: string,
    traceIds: string[],
    perRequest: number,
    senders = 1,
  ): Promise<Figure> {
    const scores = traceIds.map((traceId) => ({
      traceId,
      name: "quality",
      value: Math.random(),
      user: what,
    }));
    const send = async (): Promise<void> => {
      while (scores.length > 0) {
        const body = JSON.stringify(scores.splice(-perRequest));
        await get(server, "/v1/scores", {
          method: "POST",
          headers: { "content-type": "application/json" },
          body,
        });
      }
    };
    const ms = await milliseconds(async () => {
      await Promise.all(Array.from({ length: senders }, send));
      await search("score.quality:>0");
    });
    return { name: what, value: traceIds.length / ms * 1000, unit: "scores/s" };
  }

  return [
    await rate("every other trace, 500 a request", ids.filter((_, at) => at % 2), 500),
    await rate(
      `recent traces, one a request from ${SENDERS} senders`,
      ids.slice(-2000),
      1,
      SENDERS,
    ),
    await rate(
      "traces from all over the store, 500 a request",
      Array.from({ length: 1000 }, () => traffic.prose.pick(ids)),
      500,
    ),
    await timed(
      "a search by score that nothing passes",
      5,
      (turn) => search(`score.quality:>${turn + 1}`),
    ),
    await timed("a search in notes that nothing passes", 3, (turn) => search(`note:none${turn}`)),
    { name: "memory at its peak", value: memoryOf(server.pid).peak, unit: "MB" },
  ];
}

async function timeEvaluations(server: Server): Promise<Figure[]> {
  const rows = Array.from(
    { length: CASES },
    (_, at) => `c${at},"${"Where is it, and why? ".repeat(40)}",${at % 2}`,
  );
  const bytes = new TextEncoder().encode(["id,input,expected", ...rows].join("\n"));
  const read = (): DatasetFile => new DatasetFile("cases.csv", bytes);
  const tracerProvider = configure({ endpoint: server.url });
  const run = (name: string, baseline?: string): Promise<unknown> =>
    evaluate({
      name,
      data: read().cases,
      task: () => String(Math.round(Math.random())),
      scorers: { exact: ({ output, expected }) => output === expected },
      baseline,
      failOn: "never",
      quiet: true,
      tracerProvider,
    });
  const figures = [
    await timed(`read a CSV file of ${CASES} cases, 1.8 MB`, 3, () => Promise.resolve(read())),
    await timed(`evaluate ${CASES} cases, traced and sent`, 1, () => run("old")),
    await timed("the same against a baseline on the server", 1, () => run("new", "old")),
    await timed("page: both experiments", 1, () => get(server, "/experiments?a=old&b=new")),
    await timed("page: 50 of their cases", 1, () => get(server, "/experiments?a=old&b=new&cases")),
    await timed(
      "make cases of 1,000 traces",
      1,
      () => get(server, "/api/v1/cases?q=experiment:old+is:run"),
    ),
  ];
  await tracerProvider.shutdown();
  return figures;
}
