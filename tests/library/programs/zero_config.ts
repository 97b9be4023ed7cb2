// Traces an object with no set-up. The viewer is looked for at the addresses in VIEWERS.
import { setSession, traced, withSpan } from "nodeartifact";
import process from "node:process";
import { viewerAddresses } from "../../../tracing/export/http/zero_config.ts";
import { traceUrl } from "../../../tracing/context/viewer_url.ts";

viewerAddresses.splice(0, Infinity, ...process.env.VIEWERS!.split(" "));
setSession("early");
if (process.argv[2] === "auto") await import("nodeartifact/auto");

@traced
class Agent {
  answer() {
    return "answered";
  }
}

console.log(new Agent().answer());
new Agent().answer();
if (process.argv[2] === "throw") throw new Error("uncaught");
if (process.argv[2] === "busy") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
if (process.argv[2] === "ask") {
  withSpan("ask", { model: "m", input: "Hi" }, (span) => {
    console.log(traceUrl(span.spanContext().traceId));
  });
}
