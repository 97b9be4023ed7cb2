import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { type NooaRequest, nooaRequests, nooaSpan, sendNooa } from "./journal_traffic.ts";
import { bytesOnDisk, type Figure, get, milliseconds, printFigure, timed } from "./measure.ts";
import { Prose } from "./prose.ts";

const SESSIONS = 500;
const TURNS = 5;
const LONG_TURNS = 200;

/** Times NOOA's journal over HTTP, with many short sessions and one long conversation. */
export async function benchJournal(): Promise<Figure[]> {
  using folder = tempFolder();
  const database = `${folder.path}/journal.db`;
  await using server = await spawnServer(database);
  const prose = new Prose(1);
  const system = prose.text(800);
  const run = (trace: number, length: number, ending = ""): NooaRequest[] =>
    nooaRequests({
      session: `session-${trace}`,
      trace,
      system,
      turns: Array.from({ length }, () => [prose.text(120), prose.text(60) + ending]),
    }).map((request) => ({ ...request, body: JSON.stringify(request.body) }));
  const pathOf = (trace: number): string => `/api/v1/traces/${nooaSpan("", trace, 0).traceId}`;

  const requests = Array.from(
    { length: SESSIONS },
    (_, at) => run(at + 1, TURNS, at ? "" : " xylophonist"),
  ).flat();
  const sending = await milliseconds(() => sendNooa(server.url, requests, 16));
  const stored = bytesOnDisk(database) / (SESSIONS * TURNS);
  const long = SESSIONS + 1;
  await sendNooa(server.url, run(long, LONG_TURNS), 16);
  const lastCall = `${pathOf(long)}/spans/${nooaSpan("", long, LONG_TURNS).spanId}`;
  const remove = (trace: number): Promise<unknown> =>
    get(server, pathOf(trace), { method: "DELETE" });
  const single = run(long + 1, 20);
  return [
    { name: "NOOA requests, 16 at a time", value: requests.length / sending * 1000, unit: "/s" },
    { name: "Disk for a NOOA model call with its journal", value: stored, unit: "bytes" },
    await timed("One journal request", 40, (turn) => sendNooa(server.url, [single[turn]])),
    await timed(`Open a NOOA trace of ${TURNS} calls`, 21, (turn) => server.json(pathOf(turn + 1))),
    await timed(`Open a NOOA trace of ${LONG_TURNS} calls`, 5, () => server.json(pathOf(long))),
    await timed("Read the messages of its last call", 5, () => server.json(lastCall)),
    await timed(
      `Search ${SESSIONS} journals for a rare word`,
      5,
      () => server.json("/api/v1/traces?q=text:xylophonist"),
    ),
    await timed("Delete a NOOA trace and its journal", 21, (turn) => remove(turn + 1)),
    await deleteHalf(400),
    await deleteHalf(4000),
  ];
}

/** Stores one session with a trace for each call, and times deleting every other trace. */
async function deleteHalf(calls: number): Promise<Figure> {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/session.db`);
  const prose = new Prose(calls);
  const requests = Array.from({ length: calls }, (_, at) =>
    nooaRequests({
      session: "long",
      trace: at + 1,
      system: "Be brief.",
      turns: [[prose.text(120), prose.text(60)]],
      resource: { "service.name": at % 2 ? "odd" : "even" },
    }));
  await sendNooa(server.url, requests.flat(), 32);
  await server.json("/api/v1/traces");
  return await timed(
    `Delete half of a session of ${calls.toLocaleString("en")} calls`,
    1,
    () => get(server, "/api/v1/traces?q=service:odd", { method: "DELETE" }),
  );
}

if (import.meta.main) (await benchJournal()).forEach(printFigure);
