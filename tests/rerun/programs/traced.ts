// A program that writes its own trace. Its arguments are a folder for that, and its questions.
import process from "node:process";
import OpenAI from "openai";
import {
  enableTracing,
  exporters,
  flushTraces,
  instrument,
  setSession,
  withSpan,
} from "../../../mod.ts";

const [folder, ...questions] = process.argv.slice(2);
enableTracing({ exporters: [exporters.jsonl(folder)] });
setSession("run");
const { chat } = instrument(new OpenAI());
await withSpan("agent", { kind: "AGENT" }, async () => {
  for (const content of questions) {
    await chat.completions.create({ model: "gpt-5-mini", messages: [{ role: "user", content }] });
  }
});
await flushTraces();
