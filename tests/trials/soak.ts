import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { memoryOf } from "../../bench/measure.ts";
import { Traffic } from "../../bench/traffic.ts";
import { spawnServer } from "../support/process.ts";
import { tempFolder } from "../support/server.ts";
import { toProtobuf } from "../support/spans.ts";

const SENDERS = 64;
const PAGES = 100;

/**
 * Many senders, each sending one agent run after another in three requests, while the event streams
 * of many pages follow. Throws if a span is lost. Returns the server's memory over time, in MB.
 */
export async function soakTrial(seconds: number, seed: number) {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/soak.db`);
  const traffic = new Traffic(seed);
  const end = Date.now() + seconds * 1000;
  const current: string[] = [];
  const memory: number[] = [];
  let sent = 0;
  let events = 0;

  async function send(sender: number) {
    while (Date.now() < end) {
      const run = traffic.agentRun();
      for (const part of [run.slice(0, 2), run.slice(2, -1), run.slice(-1)]) {
        await server.send(toProtobuf(part));
        current[sender] = run[0].traceId;
        await delay(traffic.prose.int(50, 350));
      }
      sent += run.length;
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
