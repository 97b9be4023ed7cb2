// Ends, in the way that its argument names, while a span is open.
import { configure, withSpan } from "nodeartifact";
import process from "node:process";

const ending = process.argv[2];
const tracerProvider = configure({ endpoint: process.env.OTLP_ENDPOINT });

withSpan("the work", { tracerProvider }, () =>
  new Promise((resolve) => {
    if (ending === "forgotten") return;
    if (ending === "exit") process.exit(3);
    const alive = setTimeout(() => {}, 60_000);
    const handle = () => {
      console.log("handled");
      resolve(clearTimeout(alive));
    };
    if (ending === "handled") (globalThis.Deno?.addSignalListener ?? on)("SIGTERM", handle);
    process.kill(process.pid, "SIGTERM");
  }));

function on(signal, listener) {
  process.on(signal, listener);
}
