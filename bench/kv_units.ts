import { setTimeout as delay } from "node:timers/promises";
import { startKvConnect } from "../tests/support/kv_connect.ts";
import { spawnServer } from "../tests/support/process.ts";
import { prepareConversations } from "./conversation_load.ts";
import { type Load, prepareLoad, sendLoad, STANDARD_SHAPE } from "./load.ts";
import type { Figure } from "./measure.ts";
import { Traffic } from "./traffic.ts";

const SPANS = 4096;
const IDLE_SECONDS = 30;
const LAST_CHECKPOINT_MS = 3000;

/**
 * Counts the units that a hosted database would bill, from the bytes that reach a KV Connect
 * server.
 */
export async function benchKvUnits(seed: number): Promise<Figure[]> {
  await using database = startKvConnect();
  await using server = await spawnServer(database.url, [], database.env);
  const traffic = new Traffic(seed);
  const figures: Figure[] = [];

  async function count(name: string, scale: number, action: () => Promise<unknown>): Promise<void> {
    const before = { ...database.usage };
    await action();
    for (const kind of ["read", "write"] as const) {
      const units = database.usage[`${kind}Units`] - before[`${kind}Units`];
      figures.push({ name, value: units * scale, unit: `${kind} units` });
    }
  }

  async function send(load: Load): Promise<void> {
    await sendLoad(`${server.url}/v1/traces`, load);
    await delay(LAST_CHECKPOINT_MS);
  }

  for (const spansPerRequest of [512, 8]) {
    const load = prepareLoad(SPANS, () => traffic.agentRun(), {
      ...STANDARD_SHAPE,
      spansPerRequest,
      connections: 1,
    });
    await count(
      `1,000 spans, ${spansPerRequest} a request`,
      1000 / SPANS,
      () => send(load),
    );
  }
  const conversations = { ...prepareConversations(seed, "GenAI", SPANS), connections: 1 };
  await count("1,000 spans of conversations", 1000 / SPANS, () => send(conversations));
  await count("the list page", 1, async () => (await fetch(server.url)).text());
  await count("an idle server, a minute", 60 / IDLE_SECONDS, () => delay(IDLE_SECONDS * 1000));
  const live = await fetch(`${server.url}/live`);
  await delay(1000);
  await count("idle open pages, a minute", 60 / IDLE_SECONDS, () => delay(IDLE_SECONDS * 1000));
  await live.body!.cancel();
  return figures;
}
