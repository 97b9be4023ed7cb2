// Records 500 MB of spans for a receiver that is down.
import { configure } from "nodeartifact";
import { randomBytes } from "node:crypto";
import process from "node:process";

const tracer = configure({ endpoint: process.env.OTLP_ENDPOINT }).getTracer("app");
for (let i = 0; i < 5000; i++) {
  const text = randomBytes(50_000).toString("hex");
  tracer.startSpan("the work", { attributes: { text } }).end();
}
