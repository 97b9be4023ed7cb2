// 3. The recording of the fixed run guards the fix, with no model and no payment.
import { rerun } from "nodeartifact/testing";
import assert from "node:assert/strict";
import { ScriptedModel } from "../scripted_model.ts";
import { payouts, refundAgent } from "./agent.ts";

const recording = new URL("./refund.jsonl", import.meta.url);
/** It has nothing to say, so any answer comes from the recording. */
const model = new ScriptedModel([]);

Deno.test("a broken order is refunded in euros", async () => {
  const agent = refundAgent(model);
  const { messages } = await rerun(recording, ({ input }) => agent.invoke(input));
  assert.equal(messages.at(-1)?.text, "I have refunded 80 EUR for order A-1003.");
  assert.deepEqual(payouts, []);
});

Deno.test("the old bug would fail that test", async () => {
  const agent = refundAgent(model, { toEuros: (cents) => cents });
  await assert.rejects(
    rerun(recording, ({ input }) => agent.invoke(input)),
    /model call 1, .* \(in refund-desk › decide\) differs .*paid \[-80-\]\{\+8000\+\} EUR/s,
  );
});
