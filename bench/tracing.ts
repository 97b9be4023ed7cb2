// The processor time that tracing adds to a run, beside OpenInference's LangChain instrumentation.
import { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";
import * as callbackManager from "@langchain/core/callbacks/manager";
import { AIMessage, type BaseMessage, HumanMessage, SystemMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { instrument } from "@nodeartifact/tracing";
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  type ReadableSpan,
  type SpanExporter,
} from "@opentelemetry/sdk-trace-base";
import process from "node:process";
import { z } from "zod";
import { reactGraph } from "../examples/react_graph.ts";
import { ScriptedModel } from "../examples/scripted_model.ts";
import { FORMATS } from "../tracing/export/http/otlp.ts";
import { ExportProcessor } from "../tracing/export/processor.ts";
import { createProvider } from "../tracing/provider.ts";
import { type Figure, median } from "./measure.ts";

const CONVERSATIONS = [
  { label: "2 messages", length: 2, promptLength: 0 },
  { label: "200 messages", length: 200, promptLength: 0 },
  { label: "a 20 KB prompt and 120 messages", length: 120, promptLength: 20_000 },
];
/** The viewer is sent JSON, and other receivers protobuf. */
const ENCODERS = { JSON: FORMATS.json.encode, protobuf: FORMATS.protobuf.encode };
type Encoding = keyof typeof ENCODERS;
const ENCODINGS = Object.keys(ENCODERS) as Encoding[];
const WARM_UP_RUNS = 150;
const MEASURED_RUNS = 300;
const PROSE = "The parcel left the warehouse on Monday, and the carrier expects it by Friday. ";

/** Encodes each batch as it would be sent, and counts its spans. */
class EncodingExporter implements SpanExporter {
  encoding: Encoding = "JSON";
  spans = 0;

  export(spans: ReadableSpan[], done: (result: { code: number }) => void): void {
    ENCODERS[this.encoding](spans);
    this.spans += spans.length;
    done({ code: 0 });
  }

  shutdown(): Promise<void> {
    return Promise.resolve();
  }
}

let texts = 0;

/** Messages whose text no run has had before, so that no cache carries over. */
function history({ length, promptLength }: typeof CONVERSATIONS[number]): BaseMessage[] {
  const text = (size: number): string => `${texts++} `.padEnd(size, PROSE);
  const messages = Array.from({ length }, (_, i) => {
    const fields = { id: `m-${i}`, content: text(200) };
    return (length - i) % 2 ? new HumanMessage(fields) : new AIMessage(fields);
  });
  return promptLength > 0 ? [new SystemMessage(text(promptLength)), ...messages] : messages;
}

/** Processor time, which other work on the machine disturbs less than it does the clock. */
function cpuMilliseconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * Runs a think, act, think agent untraced and under each tracer in turn, and encodes the spans of
 * both tracers in the same way: OpenInference gains from this library's protobuf encoder too.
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

  /** For each variant, the time of each run with its export. */
  async function measure(conversation: typeof CONVERSATIONS[number]): Promise<number[][]> {
    const times = variants.map((): number[] => []);
    for (let round = -WARM_UP_RUNS; round < MEASURED_RUNS; round++) {
      for (let turn = 0; turn < variants.length; turn++) {
        // The order rotates, so that no variant always inherits another's garbage.
        const index = (round + WARM_UP_RUNS + turn) % variants.length;
        const { agent, hook, by } = variants[index];
        const messages = history(conversation);
        manager._configureSync = hook;
        const start = cpuMilliseconds();
        await agent.invoke({ messages });
        await by?.forceFlush();
        if (round >= 0) times[index].push(cpuMilliseconds() - start);
      }
    }
    return times;
  }

  const figures: Figure[] = [];
  for (const conversation of CONVERSATIONS) {
    for (const encoding of ENCODINGS) {
      exported.ours.encoding = exported.peer.encoding = encoding;
      const [untraced, ...traced] = await measure(conversation);
      const [ours, theirs] = traced.map((times) =>
        median(times.map((time, i) => time - untraced[i]))
      );
      const label = `Tracing, ${conversation.label}, ${encoding}`;
      figures.push(
        { name: `${label}: untraced run`, value: median(untraced), unit: "ms" },
        { name: `${label}: added by nodeartifact`, value: ours, unit: "ms" },
        { name: `${label}: added by OpenInference`, value: theirs, unit: "ms" },
        { name: `${label}: our share of its time`, value: ours / theirs, unit: "×" },
      );
    }
  }
  manager._configureSync = unpatched;
  await Promise.all([ourProvider.shutdown(), peerProvider.shutdown()]);

  const runs = CONVERSATIONS.length * ENCODINGS.length * (WARM_UP_RUNS + MEASURED_RUNS);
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
