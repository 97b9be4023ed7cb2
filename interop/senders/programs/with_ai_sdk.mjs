// An agent of Vercel's AI SDK, with OpenTelemetry's usual set-up.
import "./loopback.mjs";
import process from "node:process";
import { createAnthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();

const anthropic = createAnthropic({ baseURL: `${process.env.ANTHROPIC_BASE_URL}/v1` });
const inputSchema = z.object({ order_id: z.string() });
const { text } = await (process.argv.includes("stream") ? streamText : generateText)({
  model: process.argv.includes("anthropic") ? anthropic("claude-sonnet-4-5") : openai("gpt-5-mini"),
  system: "You are a support agent for an online shop.",
  prompt: "Où est ma commande A-1042?",
  tools: {
    lookup_order: tool({ inputSchema, execute: ({ order_id }) => ({ order_id, shipped: true }) }),
    check_refund: tool({
      inputSchema,
      execute: () => Promise.reject(new Error("The refund service is down")),
    }),
  },
  stopWhen: stepCountIs(5),
  experimental_telemetry: { isEnabled: true },
});
console.log(await text);
await provider.shutdown();
