// The time that tracing adds to an agent's run, beside OpenInference's LangChain instrumentation.
import { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";
import * as callbackManager from "@langchain/core/callbacks/manager";
import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { instrument } from "@nodeartifact/tracing";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  type ReadableSpan,
  type SpanExporter,
} from "@opentelemetry/sdk-trace-base";
import { z } from "zod";
import { reactGraph } from "../examples/react_graph.ts";
import { ScriptedModel } from "../examples/scripted_model.ts";
import { ExportProcessor } from "../tracing/export/processor.ts";
import { createProvider } from "../tracing/provider.ts";
import { type Figure, median } from "./measure.ts";

const HISTORIES = [2, 200];
const WARM_UP_RUNS = 150;
const MEASURED_RUNS = 300;
const PROSE = "The parcel left the warehouse on Monday, and the carrier expects it by Friday. ";

/** Encodes each batch as it would be sent, and counts its spans. */
class EncodingExporter implements SpanExporter {
  spans = 0;

  export(spans: ReadableSpan[], done: (result: { code: number }) => void): void {
    ProtobufTraceSerializer.serializeRequest(spans);
    this.spans += spans.length;
    done({ code: 0 });
  }

  shutdown(): Promise<void> {
    return Promise.resolve();
  }
}

/** New messages for each run, as a checkpointer gives them, so that no cache carries over. */
function history(length: number): BaseMessage[] {
  return Array.from({ length }, (_, i) => {
    const fields = { id: `m-${i}`, content: `${i} ${PROSE.repeat(3)}`.slice(0, 200) };
    return (length - i) % 2 ? new HumanMessage(fields) : new AIMessage(fields);
  });
}

/**
 * Runs a think, act, think agent untraced and under each tracer in turn. `run` is the time until
 * `invoke` returns; `run and export` adds the work of masking and encoding the spans afterwards.
 */
export async function benchTracing(): Promise<Figure[]> {
  const lookup = tool(() => "shipped", { name: "lookup", schema: z.object({ id: z.string() }) });
  const model = new ScriptedModel([
    { calls: [{ id: "call_1", name: "lookup", args: { id: "A-1001" } }], tokens: [120, 18] },
    { text: "Order A-1001 has shipped.", tokens: [160, 9] },
  ]);
  const graph = reactGraph(model, [lookup]).compile({ name: "agent" });

  const exported = { ours: new EncodingExporter(), peer: new EncodingExporter() };
  const processor = new ExportProcessor({ defaultSession: false });
  processor.update({ exporters: [exported.ours] });
  const ourProvider = createProvider(processor);
  const peerProvider = new BasicTracerProvider({
    spanProcessors: [new BatchSpanProcessor(exported.peer)],
  });
  const peer = new LangChainInstrumentation({ tracerProvider: peerProvider });
  const manager = callbackManager.CallbackManager;
  const unpatched = manager._configureSync;
  peer.manuallyInstrument(callbackManager as never);
  const patched = manager._configureSync;

  const variants = [
    { agent: graph, hook: unpatched },
    { agent: instrument(graph, { tracerProvider: ourProvider }), hook: unpatched, by: ourProvider },
    { agent: graph, hook: patched, by: peerProvider },
  ];
  const figures: Figure[] = [];
  for (const length of HISTORIES) {
    const times = variants.map(() => ({ run: [] as number[], "run and export": [] as number[] }));
    for (let round = -WARM_UP_RUNS; round < MEASURED_RUNS; round++) {
      for (let turn = 0; turn < variants.length; turn++) {
        // The order rotates, so that no variant always inherits another's garbage.
        const index = (round + WARM_UP_RUNS + turn) % variants.length;
        const { agent, hook, by } = variants[index];
        const messages = history(length);
        manager._configureSync = hook;
        const start = performance.now();
        await agent.invoke({ messages });
        const ran = performance.now();
        await by?.forceFlush();
        if (round < 0) continue;
        times[index].run.push(ran - start);
        times[index]["run and export"].push(performance.now() - start);
      }
    }
    const label = `Tracing, ${length} messages`;
    figures.push({ name: `${label}: untraced run`, value: median(times[0].run), unit: "ms" });
    for (const span of ["run", "run and export"] as const) {
      const [ours, theirs] = [1, 2].map((index) =>
        median(times[index][span].map((time, round) => time - times[0][span][round]))
      );
      figures.push(
        { name: `${label}: added to the ${span} by nodeartifact`, value: ours, unit: "ms" },
        { name: `${label}: added to the ${span} by OpenInference`, value: theirs, unit: "ms" },
        { name: `${label}: our share of its time, ${span}`, value: ours / theirs, unit: "×" },
      );
    }
  }
  manager._configureSync = unpatched;
  await Promise.all([ourProvider.shutdown(), peerProvider.shutdown()]);

  const runs = HISTORIES.length * (WARM_UP_RUNS + MEASURED_RUNS);
  if (exported.ours.spans !== 7 * runs || exported.peer.spans < 7 * runs) {
    const counts = `${exported.ours.spans} and ${exported.peer.spans}`;
    throw new Error(`Cannot compare the tracers: ${runs} runs gave ${counts} spans`);
  }
  return figures;
}

if (import.meta.main) {
  for (const { name, value, unit } of await benchTracing()) {
    console.log(`${name}: ${value.toFixed(2)} ${unit}`);
  }
}
