// Records one span, or as many as SPANS says, and ends in the way that its argument names.
import { configure, withSpan } from "nodeartifact";
import process from "node:process";

const ending = process.argv[2];
const tracerProvider = configure({ endpoint: process.env.OTLP_ENDPOINT, scheduleDelayMillis: 20 });
for (let i = 0; i < (process.env.SPANS ?? 1); i++) {
  withSpan("the work", { tracerProvider }, () => "done");
}

if (ending === "late") await new Promise((resolve) => setTimeout(resolve, 100));
if (ending === "shutdown") await tracerProvider.shutdown();
if (ending === "exit") process.exit(3);
if (ending === "throw") throw new Error("uncaught");
console.log("finished");
