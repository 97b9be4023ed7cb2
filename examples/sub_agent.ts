// An agent that hands a question to another through a tool. The researcher's run nests under that
// tool's span. Its first lookup fails; the model is told, and tries again.
import { configure, instrument } from "nodeartifact";
import { createAgent, tool } from "langchain";
import process from "node:process";
import { z } from "zod";
import { ScriptedModel } from "./scripted_model.ts";

const tracerProvider = configure({ endpoint: process.env.OTLP_ENDPOINT, serviceName: "help-desk" });

const readPolicy = tool(({ topic }) => {
  if (topic !== "returns") throw new Error(`There is no policy on "${topic}". Try "returns".`);
  return "Unused items can be sent back within 30 days of delivery.";
}, {
  name: "read_policy",
  description: "Reads the shop's policy on a topic.",
  schema: z.object({ topic: z.string() }),
});

const researcher = instrument(
  createAgent({
    name: "researcher",
    tools: [readPolicy],
    model: new ScriptedModel([
      {
        calls: [{ id: "call_2", name: "read_policy", args: { topic: "boots" } }],
        tokens: [84, 14],
      },
      {
        calls: [{ id: "call_3", name: "read_policy", args: { topic: "returns" } }],
        tokens: [118, 14],
      },
      { text: "Unused boots can be returned for 30 days after delivery.", tokens: [151, 13] },
    ]),
  }),
  { tracerProvider },
);

const askResearcher = tool(async ({ question }) => {
  const { messages } = await researcher.invoke({ messages: [{ role: "user", content: question }] });
  return messages.at(-1)?.text;
}, {
  name: "ask_researcher",
  description: "Asks a colleague who knows the shop's policies.",
  schema: z.object({ question: z.string() }),
});

const question = "How long can boots be returned?";
const supervisor = instrument(
  createAgent({
    name: "supervisor",
    systemPrompt: "You answer for a shoe shop. Ask the researcher about its policies.",
    tools: [askResearcher],
    model: new ScriptedModel([
      { calls: [{ id: "call_1", name: "ask_researcher", args: { question } }], tokens: [131, 22] },
      { text: "Yes: you have 30 days from delivery, if they are unused.", tokens: [176, 15] },
    ]),
  }),
  { tracerProvider },
);

const { messages } = await supervisor.invoke(
  { messages: [{ role: "user", content: "Can I still return the boots I got three weeks ago?" }] },
  { configurable: { thread_id: "returns-3" } },
);
console.log(messages.at(-1)?.text);
