import "./loopback.mjs";
import process from "node:process";
import {
  AgentTool,
  FunctionTool,
  InMemoryRunner,
  isFinalResponse,
  LlmAgent,
  maybeSetOtelProviders,
  StreamingMode,
} from "@google/adk";
import { trace } from "@opentelemetry/api";
import { z } from "zod";

maybeSetOtelProviders();

const model = "gemini-2.5-flash";
const parameters = z.object({ order_id: z.string() });
const tool = (name, execute) => new FunctionTool({ name, description: name, parameters, execute });
const expert = new LlmAgent({
  name: "ask_expert",
  model,
  instruction: "You know all about shipping.",
});
const agent = new LlmAgent({
  name: "support",
  model,
  instruction: "You are a support agent for an online shop.",
  tools: [
    tool("lookup_order", ({ order_id }) => `${order_id} left the warehouse`),
    tool("check_refund", () => Promise.reject(new Error("The refund service is down"))),
    new AgentTool({ agent: expert }),
  ],
});

const runner = new InMemoryRunner({ agent, appName: "shop" });
const ids = { userId: "customer-7", sessionId: "th-1" };
await runner.sessionService.createSession({ appName: "shop", ...ids });
const newMessage = { role: "user", parts: [{ text: "Où est ma commande A-1042?" }] };
const streamingMode = process.argv.includes("stream") ? StreamingMode.SSE : StreamingMode.NONE;
for await (const event of runner.runAsync({ ...ids, newMessage, runConfig: { streamingMode } })) {
  if (isFinalResponse(event)) console.log(event.content?.parts.at(-1).text);
}
await trace.getTracerProvider().getDelegate().shutdown();
