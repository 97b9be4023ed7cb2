// What reading costs when traces are large, long or watched, and how long it holds up other requests.
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { agentRun, pages } from "../tests/support/agent_runs.ts";
import { spawnServer } from "../tests/support/process.ts";
import { JSON_TYPE, tempFolder } from "../tests/support/server.ts";
import { jsonSpan, spanId, toProtobuf, toRequest, traceId } from "../tests/support/spans.ts";
import { Conversations } from "./conversations.ts";
import {
  bytesOnDisk,
  cpuMsOf,
  type Figure,
  get,
  memoryOf,
  milliseconds,
  type Server,
  timed,
} from "./measure.ts";
import { Prose } from "./prose.ts";
import type { JsonSpan } from "./traffic.ts";

const WATCHERS = 4;

type Case = (server: Server, seed: number, database: string) => Promise<Figure[]>;

const CASES: Case[] = [images, watched, longThread, longRuns, largeBatches, wideRun, wideSpans];

export async function benchReading(seed: number): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const run of CASES) {
    using folder = tempFolder();
    const database = `${folder.path}/bench.db`;
    await using server = await spawnServer(database);
    figures.push(...await run(server, seed, database));
  }
  return figures;
}

async function images(server: Server, _seed: number, database: string): Promise<Figure[]> {
  const runs = Array.from({ length: 8 }, () => randomBytes(5_000_000).toString("base64"));
  for (let turn = 1; turn <= 20; turn++) {
    for (const [at, content] of runs.entries()) {
      const messages = [{
        role: "user",
        parts: [{ type: "blob", mime_type: "image/png", content }, {
          type: "text",
          content: `Look ${turn}`,
        }],
      }];
      const values = { "gen_ai.operation.name": "chat", "gen_ai.input.messages": messages };
      await server.send(toProtobuf([jsonSpan(at + 1, turn, { parent: 99, values })]));
    }
  }
  await server.kill("SIGTERM");
  await using reader = await spawnServer(database);
  const open = await timed(
    "open a run with a 5 MB image in each of 20 calls",
    8,
    (at) => get(reader, `/traces/${traceId(at + 1)}`),
  );
  for (let at = 1; at <= 8; at++) await get(reader, `/traces/${traceId(at)}/spans/${spanId(7)}`);
  return [
    {
      name: "8 such runs, 1,067 MB as sent, on disk",
      value: bytesOnDisk(database) / 1e6,
      unit: "MB",
    },
    open,
    {
      name: "memory after opening all 8, and a call of each",
      value: memoryOf(reader.pid).now,
      unit: "MB",
    },
  ];
}

async function watched(server: Server, seed: number): Promise<Figure[]> {
  const spans = new Conversations(seed, "graph", {
    runs: () => 1,
    turns: () => 440,
    resultBytes: 200,
  }).thread();
  const late = spans.splice(2000, 40);
  await sendInPieces(server, spans.slice(0, 2000));
  const figures: Figure[] = [];
  for (const view of ["live", "timeline/live"]) {
    const readers = await Promise.all(
      Array.from(
        { length: WATCHERS },
        async () => (await fetch(`${server.url}/traces/${spans[0].traceId}/${view}`)).body!,
      ),
    );
    const stop = new AbortController();
    const drained = readers.map((body) => body.pipeTo(new WritableStream(), stop).catch(() => {}));
    await delay(1000);
    const before = cpuMsOf(server.pid);
    for (const span of late.splice(0, 20)) {
      await server.send(toProtobuf([span]));
      await delay(300);
    }
    const value = (cpuMsOf(server.pid) - before) / 20 / WATCHERS;
    figures.push({
      name: `2,000 spans, watched at /${view}: CPU for each span and watcher`,
      value,
      unit: "ms",
    });
    stop.abort();
    await Promise.all(drained);
  }
  return figures;
}

async function longThread(server: Server): Promise<Figure[]> {
  const run = (id: number): JsonSpan =>
    jsonSpan(id, 1, {
      start: id,
      values: {
        "nodestep.thread_id": "long",
        "nodestep.input": `Question ${id}`,
        "nodestep.status": id % 50 === 0 ? "cancelled" : "completed",
      },
    });
  await server.send(toProtobuf(Array.from({ length: 10_000 }, (_, at) => run(at + 1))));
  await get(server, `/traces/${traceId(1)}`);
  return [
    await timed(
      "open one trace in a thread of 10,000",
      21,
      (turn) => get(server, `/traces/${traceId(turn * 450 + 51)}`),
    ),
    ...await withWaits(server, "open that thread", () => get(server, "/threads/long")),
  ];
}

async function longRuns(server: Server, seed: number): Promise<Figure[]> {
  const conversations = new Conversations(seed, "GenAI", {
    conversations: 0,
    runs: () => 1,
    turns: () => 300,
  });
  const ids: string[] = [];
  while (ids.length < 2) {
    const spans = conversations.thread();
    ids.push(spans[0].traceId);
    await sendInPieces(server, spans);
  }
  await get(server, `/traces/${ids[0]}`);
  const compare = (a: string, b: string): Promise<string> => get(server, `/compare?a=${a}&b=${b}`);
  // Decoding the whole export as one text would hold up this process's own other requests.
  const download = async (id: string): Promise<void> =>
    (await fetch(`${server.url}/api/v1/export?trace=${id}`)).body!.pipeTo(new WritableStream());
  return [
    ...await withWaits(server, "compare two runs of 300 turns", () => compare(ids[0], ids[1])),
    ...await withWaits(server, "export one of them", () => download(ids[0])),
    ...await withWaits(
      server,
      "export both, compare them and search their text, all at once",
      () =>
        Promise.all([
          ...ids.map(download),
          compare(ids[1], ids[0]),
          get(server, "/api/v1/traces?q=text.prompt:refund"),
        ]),
    ),
    ...await withWaits(
      server,
      "delete one of them",
      () => get(server, `/api/v1/traces/${ids[0]}`, { method: "DELETE" }),
    ),
  ];
}

/** An exporter's usual batch of 512 spans, each with a history of 50 KB that is new to the store. */
async function largeBatches(server: Server, seed: number): Promise<Figure[]> {
  const prose = new Prose(seed);
  const message = (): object => ({
    role: "user",
    parts: [{ type: "text", content: prose.text(310) }],
  });
  const batch = (first: number): JsonSpan[] =>
    Array.from({ length: 512 }, (_, at) =>
      jsonSpan(first + (at >> 3), at % 8 + 1, {
        parent: at % 8 && 1,
        values: { "gen_ai.input.messages": Array.from({ length: 25 }, message) },
      }));
  await server.send(toProtobuf([jsonSpan(1, 1)]));
  const protobuf = toProtobuf(batch(100));
  const body = new TextEncoder().encode(JSON.stringify(toRequest(batch(200))));
  return [
    ...await withWaits(server, "send 25 MB of protobuf", () => server.send(protobuf)),
    ...await withWaits(
      server,
      "send 25 MB of JSON",
      () => get(server, "/v1/traces", { method: "POST", headers: JSON_TYPE, body }),
    ),
  ];
}

async function wideRun(server: Server): Promise<Figure[]> {
  const turns = Array.from({ length: 500 }, () => pages(100).flat());
  const spans = agentRun(1, { turns, history: 2 });
  while (spans.length > 0) await server.send(toProtobuf(spans.splice(0, 512)));
  // The first page loads its code.
  await server.send(toProtobuf(agentRun(2)));
  await get(server, `/traces/${traceId(2)}`);
  return await withWaits(
    server,
    "open a run of 50,000 tool calls",
    () => get(server, `/traces/${traceId(1)}`),
  );
}

async function wideSpans(server: Server): Promise<Figure[]> {
  const call = (count: number): Uint8Array => {
    const values: Record<string, string> = { "openinference.span.kind": "LLM" };
    for (let at = 0; at < count / 2; at++) {
      values[`llm.input_messages.${at}.message.role`] = "user";
      values[`llm.input_messages.${at}.message.content`] = `Question ${at}`;
    }
    return toProtobuf([jsonSpan(count, 1, { values })]);
  };
  // The first page loads its code.
  await server.send(call(2));
  await get(server, `/traces/${traceId(2)}`);
  const figures: Figure[] = [];
  for (const count of [20_000, 199_000]) {
    const body = call(count);
    figures.push(
      ...await withWaits(server, `send and open a span of ${count} attributes`, async () => {
        await server.send(body);
        await get(server, `/traces/${traceId(count)}`);
      }),
    );
  }
  return figures;
}

async function sendInPieces(server: Server, spans: JsonSpan[]): Promise<void> {
  for (let at = 0; at < spans.length; at += 3) {
    await server.send(toProtobuf(spans.slice(at, at + 3)));
  }
}

/** The time of an action, and the longest that a small request had to wait meanwhile. */
async function withWaits(
  server: Server,
  name: string,
  action: () => Promise<unknown>,
): Promise<Figure[]> {
  let [isDone, longest] = [false, 0];
  const taken = milliseconds(action).finally(() => isDone = true);
  while (!isDone) {
    longest = Math.max(longest, await milliseconds(() => get(server, "/health")));
    await delay(2);
  }
  return [{ name, value: await taken, unit: "ms" }, {
    name: "  the longest wait of another request",
    value: longest,
    unit: "ms",
  }];
}
