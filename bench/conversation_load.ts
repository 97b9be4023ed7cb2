import { objectToProtobuf } from "../server/otlp/from_json.ts";
import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { Conversations } from "./conversations.ts";
import type { Dialect } from "./dialects.ts";
import { type Load, sendLoad } from "./load.ts";
import {
  bytesOnDisk,
  type Figure,
  get,
  median,
  memoryOf,
  milliseconds,
  type Server,
  timed,
} from "./measure.ts";

export const CONVERSATION_SPANS = 35_500;
const ROUNDS = 3;
/** Each is in one tool result, so no search is answered from an earlier one's memory. */
const RARE_WORDS = ["xylophones", "quarterdeck", "zeitgeists", "jackhammer", "vuvuzelas"];
const COMMON_WORDS = ["refund", "policy", "delivery"];

export interface ConversationLoad extends Load {
  /** The ids of the traces with the most spans. */
  longest: string[];
}

export function prepareConversations(
  seed: number,
  dialect: Dialect,
  spans: number,
): ConversationLoad {
  const conversations = new Conversations(seed, dialect);
  const [bodies, counts, words] = [[] as Uint8Array[], new Map<string, number>(), [...RARE_WORDS]];
  const finished: string[] = [];
  let sent = 0;
  while (sent < spans) {
    if (sent >= spans * (1 - words.length / (RARE_WORDS.length + 1))) {
      conversations.rareWord = words.pop();
    }
    const next = conversations.next();
    for (const { traceId, parentSpanId } of next.spans) {
      counts.set(traceId, (counts.get(traceId) ?? 0) + 1);
      if (parentSpanId === undefined) finished.push(traceId);
    }
    bodies.push(objectToProtobuf(next.request).slice());
    sent += next.spans.length;
  }
  const longest = finished.sort((a, b) => counts.get(b)! - counts.get(a)!).slice(0, 6);
  return {
    spans: sent,
    connections: 8,
    headers: { "content-type": "application/x-protobuf" },
    bodies,
    longest,
  };
}

/** The conversation load in each dialect: to a new server of ours, or to any at `endpoint`. */
export async function benchConversations(
  seed: number,
  dialects: readonly Dialect[],
  endpoint?: string,
): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const dialect of dialects) {
    const load = prepareConversations(seed, dialect, CONVERSATION_SPANS);
    const sent = load.bodies.reduce((sum, body) => sum + body.length, 0);
    const rounds: Figure[][] = [];
    if (endpoint) {
      rounds.push([{
        name: "ingest",
        value: load.spans / await sendLoad(endpoint, load),
        unit: "spans/s",
      }]);
    }
    while (!endpoint && rounds.length < ROUNDS) rounds.push(await round(load, sent));
    figures.push(
      {
        name: `${dialect}: sent, in ${load.bodies.length} requests`,
        value: sent / 1e6,
        unit: "MB",
      },
      ...rounds[0].map(({ name, unit }, at) => ({
        name: `${dialect}: ${name}`,
        value: median(rounds.map((figures) => figures[at].value)),
        unit,
      })),
    );
  }
  return figures;
}

async function round(load: ConversationLoad, sent: number): Promise<Figure[]> {
  using folder = tempFolder();
  const database = `${folder.path}/bench.db`;
  await using server = await spawnServer(database);
  // Until the list has every summary, so that no work is left for later.
  const ms = await milliseconds(async () => {
    await sendLoad(`${server.url}/v1/traces`, load);
    await get(server, "/api/v1/traces?limit=1");
  });
  const memory = memoryOf(server.pid).now;
  const bytes = bytesOnDisk(database);
  const reads = await timeReads(server, load);
  await server.kill("SIGTERM");
  await using restarted = await spawnServer(database);
  return [
    { name: "ingest", value: load.spans / ms * 1000, unit: "spans/s" },
    { name: "on disk", value: bytes / 1e6, unit: "MB" },
    { name: "on disk, of what was sent", value: bytes / sent * 100, unit: "%" },
    { name: "memory after the load", value: memory, unit: "MB" },
    ...reads,
    await timeOpening(restarted, load, "open them after a restart"),
  ];
}

/** Each time is the median over traces or words that have not been asked for before. */
async function timeReads(server: Server, load: ConversationLoad): Promise<Figure[]> {
  const opening = await timeOpening(server, load, "open the longest traces");
  // The first search loads its code.
  await get(server, "/api/v1/traces?q=text:warmingup");
  return [
    await timed("a rare word in tool results", RARE_WORDS.length, async (turn) => {
      const word = RARE_WORDS[turn];
      const { traces } = await server.json(`/api/v1/traces?q=text:${word}`);
      if (traces.length === 0) throw new Error(`The search missed ${word}.`);
    }),
    await timed(
      "a common word",
      COMMON_WORDS.length,
      (turn) => get(server, `/api/v1/traces?q=text:${COMMON_WORDS[turn]}`),
    ),
    opening,
  ];
}

async function timeOpening(
  server: Server,
  { longest }: ConversationLoad,
  name: string,
): Promise<Figure> {
  // The first page loads its code.
  await get(server, `/traces/${longest.at(-1)}`);
  return await timed(name, longest.length - 1, (turn) => get(server, `/traces/${longest[turn]}`));
}
