import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { memoryOf } from "../../bench/measure.ts";
import { Conversations } from "../../bench/conversations.ts";
import { ALL_DIALECTS } from "../../bench/dialects.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { spawnServer } from "../support/process.ts";
import { tempFolder } from "../support/server.ts";
import { jsonSpan, toProtobuf } from "../support/spans.ts";

const SENDERS = 64;
const PAGES = 100;
const LAST_RUN = "the last run of the soak";

/**
 * Many senders send conversations in pieces, in every dialect, while many pages follow their event
 * streams: half of them the list, and half a run in progress. Throws if a span is lost or a list
 * misses the last run. Returns the server's memory over time, in MB.
 */
export async function soakTrial(seconds: number, seed: number) {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/soak.db`);
  const sources = ALL_DIALECTS.map((dialect, at) => new Conversations(seed + at, dialect));
  const lists = await Promise.all(Array.from({ length: PAGES / 2 }, () => openStream("/live")));
  const end = Date.now() + seconds * 1000;
  const current: string[] = [];
  const memory: number[] = [];
  let sent = 0;
  let events = 0;

  async function send(sender: number) {
    while (Date.now() < end) {
      const { spans, request } = sources[sender % sources.length].next();
      await server.send(objectToProtobuf(request).slice());
      current[sender] = spans[0].traceId;
      sent += spans.length;
      await delay(sources[0].prose.int(200, 1000));
    }
  }

  async function openStream(path: string) {
    const response = await fetch(server.url + path);
    assert.equal(response.status, 200);
    return response.body!.pipeThrough(new TextDecoderStream());
  }

  /** Follows the list until it shows the last run. */
  async function followList(stream: ReadableStream<string>) {
    let recent = "";
    for await (const text of stream) {
      events++;
      recent = recent.slice(-LAST_RUN.length) + text;
      if (recent.includes(LAST_RUN)) return;
    }
    assert.fail("The list's stream ended before the last run.");
  }

  /** Follows a sender's current run for a while, and then its next, as a reader would. */
  async function followRuns(sender: number) {
    while (Date.now() < end) {
      const traceId = current[sender];
      const reader = (await openStream(traceId ? `/traces/${traceId}/live` : "/live")).getReader();
      // The reader is cancelled, because Deno's fetch misses an abort just as the response arrives.
      const timer = setTimeout(() => reader.cancel(), 2000);
      while (!(await reader.read()).done) events++;
      clearTimeout(timer);
    }
  }

  async function sendAll() {
    await Promise.all(Array.from({ length: SENDERS }, (_, sender) => send(sender)));
    // It starts a day after the conversations, so it is the first row of the list.
    await server.send(toProtobuf([jsonSpan(1, 1, { name: LAST_RUN, start: 86_400_000 })]));
    sent++;
  }

  const sampler = setInterval(() => memory.push(memoryOf(server.pid).now), seconds * 100);
  await Promise.all([
    sendAll(),
    ...lists.map(followList),
    ...Array.from({ length: PAGES / 2 }, (_, sender) => followRuns(sender)),
  ]).finally(() => clearInterval(sampler));

  assert.equal(await server.countSpans(), sent);
  return { sent, events, memory };
}
