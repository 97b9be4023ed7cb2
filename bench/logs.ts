import { jsonLog, logsToProtobuf } from "../tests/support/logs.ts";
import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { jsonSpan, spanId, toProtobuf, traceId } from "../tests/support/spans.ts";
import { bytesOnDisk, type Figure, get, milliseconds, printFigure, timed } from "./measure.ts";
import { Prose } from "./prose.ts";

const RUNS = 16;
const TURNS = 60;
const CHAT = { "gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o" };

interface Turn {
  logs: Uint8Array;
  span: Uint8Array;
}

/**
 * Logs a conversation as OpenTelemetry's instrumentations do: each call repeats the whole history,
 * with one record for each message.
 */
function conversation(prose: Prose, trace: number, system: string): Turn[] {
  const history = [["system", system]];
  return Array.from({ length: TURNS }, (_, turn) => {
    const span = turn + 1;
    history.push(["user", prose.text(50)]);
    const records = history.map(([role, content]) =>
      jsonLog(trace, span, { content }, { eventName: `gen_ai.${role}.message` })
    );
    const content = prose.text(100) + (trace === 1 && span === TURNS ? " xylophonist" : "");
    history.push(["assistant", content]);
    records.push(jsonLog(trace, span, { message: { content } }, { eventName: "gen_ai.choice" }));
    return {
      logs: logsToProtobuf(records),
      span: toProtobuf([jsonSpan(trace, span, { values: CHAT })]),
    };
  });
}

/** Times concurrent conversations that have a 20 KB prompt and send their messages as logs. */
export async function benchLogs(): Promise<Figure[]> {
  using folder = tempFolder();
  const database = `${folder.path}/logs.db`;
  await using server = await spawnServer(database);
  const prose = new Prose(1);
  const system = prose.text(3300);
  const runs = Array.from({ length: RUNS }, (_, at) => conversation(prose, at + 1, system));
  const sent = runs.flat().reduce((sum, { logs }) => sum + logs.length, 0);
  const sending = await milliseconds(() =>
    Promise.all(runs.map(async (turns) => {
      for (const { logs, span } of turns) {
        await server.send(logs, "/v1/logs");
        await server.send(span);
      }
    }))
  );
  const pathOf = (turn: number): string => `/api/v1/traces/${traceId(turn + 1)}`;
  const figures = [
    { name: `Logs of one run of ${TURNS} calls, as sent`, value: sent / RUNS / 1e3, unit: "KB" },
    {
      name: `Log records from ${RUNS} senders at once`,
      value: RUNS * TURNS * (TURNS + 2) / sending * 1000,
      unit: "/s",
    },
    await timed("The first list after them", 1, () => server.json("/api/v1/traces")),
    await timed(
      "Open such a run",
      7,
      (turn) => get(server, `/traces/${traceId(turn + 1)}/timeline`),
    ),
    await timed(
      "Open its last call",
      7,
      (turn) => get(server, `/traces/${traceId(turn + 1)}/spans/${spanId(TURNS)}`),
    ),
    await timed(
      "Search for a rare word",
      1,
      () => server.json("/api/v1/traces?q=text:xylophonist"),
    ),
    await timed(
      "Export a run",
      3,
      (turn) => get(server, `/api/v1/export?trace=${traceId(turn + 1)}`),
    ),
  ];
  await server.kill("SIGTERM");
  const stored = bytesOnDisk(database) / RUNS / 1e3;
  await using restarted = await spawnServer(database);
  return [
    ...figures,
    { name: "Disk for a run", value: stored, unit: "KB" },
    await timed("Delete a run", 5, (turn) => get(restarted, pathOf(turn), { method: "DELETE" })),
  ];
}

if (import.meta.main) (await benchLogs()).forEach(printFigure);
