import { tool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent } from "langchain";
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { z } from "zod";
import { checkRecording } from "../../model/rerun/recording/check_recording.ts";
import { readRecording } from "../../model/rerun/recording/recording.ts";
import { rerun } from "../../testing.ts";
import { locate, readSource } from "../../testing/rerun/source.ts";
import { provider } from "../library/providers.ts";
import { SAMPLES } from "../support/samples.ts";
import { rejection } from "./support.ts";

const SENDERS = new URL("senders/", SAMPLES);

Deno.test("a Python agent's recording answers its uninstrumented twin in TypeScript", async () => {
  await using api = provider();
  const toolOf = ([name, key, description]) =>
    tool(() => assert.fail(`${name} ran`), {
      name,
      description,
      schema: z.object({ [key]: z.string() }),
    });
  const workWith = (systemPrompt) => ({ input }) =>
    createAgent({
      model: new ChatOpenAI({ model: "gpt-5-mini", ...api.langChain }),
      systemPrompt,
      tools: [
        ["lookup_order", "order_id", "Looks an order up."],
        ["check_refund", "order_id", "Checks whether an order was refunded."],
        ["ask_expert", "question", ""],
      ].map(toolOf),
    }).invoke({ messages: [input] });
  const file = new URL("pydantic-ai.pb.gz", SENDERS);
  const { messages } = await rerun(file, workWith("You are a support agent for an online shop."));
  assert.equal(messages.at(-1).text, "Order A-1042 has shipped.");
  assert.match(await rejection(rerun(file, workWith("Be brief."))), /model call 1, .* its prompt/);
  assert.equal(api.sent().length, 0);
});

Deno.test("tool calls that a sender left out of a prompt are taken from the earlier answer", async () => {
  const { records } = await readRecording(
    await readSource(locate(new URL("openlit.pb.gz", SENDERS))),
  );
  const { messages } = records.findLast(({ kind }) => kind === "model").request;
  assert.deepEqual(
    messages.map(({ role, parts }) => `${role} ${parts.length}`),
    ["system 1", "user 1", "assistant 3", "tool 1", "tool 1", "tool 1"],
  );
});

Deno.test("each real sender's recording has the model calls that its program made", async () => {
  const files = readdirSync(SENDERS);
  const made = JSON.parse(Deno.readTextFileSync(new URL("calls.json", SENDERS)));
  // This sender records no prompt for a call that fails.
  for (const name of Object.keys(made).filter((name) => name !== "openai-agents-fail")) {
    const paths = files.filter((file) => file.startsWith(`${name}.`));
    const recording = await readRecording(
      await readSource(locate(paths.map((file) => new URL(file, SENDERS)))),
    );
    checkRecording(recording, ["model"]);
    const calls = new Set(
      recording.records.flatMap(({ kind, number }) => kind === "model" ? number : []),
    );
    assert.equal(
      calls.size,
      made[name].filter(({ model }) => !model.includes("embed")).length,
      name,
    );
  }
});
