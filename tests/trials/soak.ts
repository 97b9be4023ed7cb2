import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { memoryOf } from "../../bench/measure.ts";
import { Conversations } from "../../bench/conversations.ts";
import { ALL_DIALECTS } from "../../bench/dialects.ts";
import { objectToProtobuf } from "../../server/otlp/from_json.ts";
import { spawnServer } from "../support/process.ts";
import { tempFolder } from "../support/server.ts";

const SENDERS = 64;
const PAGES = 100;

/**
 * Many senders, sending conversations in pieces in every dialect, while the event streams
 * of many pages follow. Throws if a span is lost. Returns the server's memory over time, in MB.
 */
export async function soakTrial(seconds: number, seed: number) {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/soak.db`);
  const sources = ALL_DIALECTS.map((dialect, at) => new Conversations(seed + at, dialect));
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

  /** Half the pages show the list, and half a run in progress, then the next. */
  async function follow(page: number) {
    while (Date.now() < end) {
      const traceId = current[page % SENDERS];
      const path = page % 2 === 0 || !traceId ? "/live" : `/traces/${traceId}/live`;
      const response = await fetch(server.url + path);
      assert.equal(response.status, 200);
      // Not by a signal: Deno's fetch misses one that aborts just as the response arrives.
      const reader = response.body!.getReader();
      const timer = setTimeout(() => reader.cancel(), page % 2 === 0 ? end - Date.now() : 2000);
      while (!(await reader.read()).done) events++;
      clearTimeout(timer);
    }
  }

  const sampler = setInterval(() => memory.push(memoryOf(server.pid).now), seconds * 100);
  await Promise.all([
    ...Array.from({ length: SENDERS }, (_, sender) => send(sender)),
    ...Array.from({ length: PAGES }, (_, page) => follow(page)),
  ]).finally(() => clearInterval(sampler));

  assert.equal(await server.countSpans(), sent);
  return { sent, events, memory };
}
