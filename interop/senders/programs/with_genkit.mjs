import "./loopback.mjs";
import process from "node:process";
import { googleAI } from "@genkit-ai/google-genai";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { genkit, z } from "genkit";
import { enableTelemetry, flushTracing, setCustomMetadataAttributes } from "genkit/tracing";

const processor = new BatchSpanProcessor(new OTLPTraceExporter());
await enableTelemetry({ spanProcessors: [processor], autoDetectResources: false });

const ai = genkit({
  plugins: [googleAI({ baseUrl: process.env.GOOGLE_GEMINI_BASE_URL })],
  model: `googleai/gemini-${process.argv.includes("fail") ? "missing" : "2.5-flash"}`,
});
const tool = (name, key, run) =>
  ai.defineTool({ name, description: name, inputSchema: z.object({ [key]: z.string() }) }, run);
const retriever = ai.defineRetriever({ name: "policies" }, () => ({
  documents: [{
    content: [{ text: "Parcels leave the warehouse within a day." }],
    metadata: { source: "shipping.md" },
  }],
}));
// A tool that throws ends a Genkit run, so this agent has none.
const tools = [
  tool("lookup_order", "order_id", ({ order_id }) => `${order_id} left the warehouse`),
  tool("ask_expert", "question", async ({ question: prompt }) => {
    await ai.retrieve({ retriever, query: prompt });
    return (await ai.generate({ system: "You know all about shipping.", prompt })).text;
  }),
];

const support = ai.defineFlow("support", async (prompt) => {
  setCustomMetadataAttributes({ sessionId: "th-1", userId: "customer-7", plan: "pro" });
  const system = "You are a support agent for an online shop.";
  const onChunk = process.argv.includes("stream") ? () => {} : undefined;
  return (await ai.generate({ system, prompt, tools, onChunk })).text;
});
console.log(await support("Où est ma commande A-1042?").catch(String));
await flushTracing();
await processor.shutdown();
