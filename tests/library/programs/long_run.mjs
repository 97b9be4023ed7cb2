// Prints how many bytes of heap each traced run leaves behind.
import { enableTracing, flushTraces, instrument, withSession } from "nodeartifact";
import process from "node:process";
import { orderGraph, QUESTION } from "../agents.ts";

const RUNS = 500;
const sink = { export: (_, done) => done({ code: 0 }), shutdown: () => Promise.resolve() };
enableTracing({ exporters: [sink] });
const graph = instrument(orderGraph());
const agent = instrument({
  answer: () => graph.invoke(QUESTION),
  async *words() {
    yield "never finished";
  },
});

async function heapAfterRuns() {
  for (let i = 0; i < RUNS; i++) {
    await withSession(crypto.randomUUID(), () => agent.answer());
    await agent.words().next();
  }
  for (let i = 0; i < 3; i++) {
    await flushTraces();
    globalThis.gc();
    await new Promise((resolve) => setTimeout(resolve));
  }
  return process.memoryUsage().heapUsed;
}

const before = await heapAfterRuns();
console.log((await heapAfterRuns() - before) / RUNS);
