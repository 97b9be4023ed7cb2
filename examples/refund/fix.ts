// A bug is recorded, fixed against its recording, and guarded. The viewer gets each run.
// With a path as its argument, it writes there the recording that agent_test.ts uses.
import { configure, flushTraces } from "nodeartifact";
import { rerun } from "nodeartifact/testing";
import process from "node:process";
import { ScriptedModel } from "../scripted_model.ts";
import { payouts, refundAgent } from "./agent.ts";

/** Stands for the real model, which refunds whatever it is told was paid. */
function modelThatRefunds(euros: number): ScriptedModel {
  return new ScriptedModel([
    { calls: [{ id: "call_1", name: "refund", args: { euros } }], tokens: [96, 17] },
    { text: `I have refunded ${euros} EUR for order A-1003.`, tokens: [131, 14] },
  ]);
}

const server = process.env.OTLP_ENDPOINT;
const tracerProvider = configure({ endpoint: server, serviceName: "refund-desk" });

const thread = { configurable: { thread_id: "refund-8" } };

// 1. In production, cents are taken for euros.
let trace = "";
await refundAgent(modelThatRefunds(8000), {
  toEuros: (cents) => cents,
  tracerProvider,
  onTrace: ({ traceId }) => trace = traceId,
}).invoke(
  { messages: [{ role: "user", content: "Order A-1003 came broken. Please refund it." }] },
  thread,
);
await flushTraces();

// 2. The fixed code runs against that trace. The real model takes over where the prompt first
// differs, and the new refund gets a replaced result, so nothing is paid out.
const fixed = refundAgent(modelThatRefunds(80), { tracerProvider });
const { messages } = await rerun({ trace, server }, ({ input }) => fixed.invoke(input, thread), {
  liveFrom: "divergence",
  replace: { refund: "Refunded" },
  save: process.argv[2],
});
console.log(`${messages.at(-1)?.text} That was a rerun. Really paid: ${payouts} EUR.`);
