import { tool } from "@langchain/core/tools";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import assert from "node:assert/strict";
import { z } from "zod";
import { enableTracing } from "../../mod.ts";
import { tempFolder } from "../support/server.ts";

// Traced code that finds no provider would look for a viewer on this machine.
enableTracing({ exporters: [] });

/** A provider, and a way to make what it has recorded into a file. */
export function recordingFolder() {
  const folder = tempFolder();
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({
    spanProcessors: [new SimpleSpanProcessor(exporter)],
  });
  let count = 0;
  return {
    ...folder,
    options: { tracerProvider },
    spans: () => exporter.getFinishedSpans(),
    /** Runs `work`, which may fail, and gives the file of its spans with its value or error. */
    async record(work) {
      exporter.reset();
      const value = await Promise.resolve().then(work).catch((error) => error);
      const file = `${folder.path}/${count++}.jsonl`;
      Deno.writeFileSync(file, JsonTraceSerializer.serializeRequest(exporter.getFinishedSpans()));
      exporter.reset();
      return { file, value };
    },
  };
}

/** LangChain tools that note each time they really run. */
export function countingTools(results = {}) {
  const ran = [];
  const make = (name, result) =>
    tool((args, config) => {
      ran.push(name);
      return (results[name] ?? result)(args, config);
    }, { name, description: `Does ${name}.`, schema: z.object({ id: z.string() }) });
  const lookup = make("lookup", ({ id }) => ({ id, status: "shipped", total: 80 }));
  const refund = make("refund", ({ id }) => `Refunded ${id}`);
  return { ran, lookup, refund, tools: [lookup, refund] };
}

export const call = (name, id = "A-1", callId = `call_${name}_${id}`) => ({
  id: callId,
  name,
  args: { id },
});

export const ask = (content = "Refund order A-1.") => ({ messages: [{ role: "user", content }] });

export async function collect(stream) {
  return await Array.fromAsync(await stream);
}

/** Gives the error's message. */
export async function rejection(promise, name = "DivergenceError") {
  const error = await promise.then(() => assert.fail("it did not reject"), (error) => error);
  assert.equal(error.name, name, error.stack);
  return error.message;
}
