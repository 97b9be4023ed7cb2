// Records one span, or as many as SPANS says, and ends in the way that its argument names.
import { configure, withSpan } from "nodeartifact";
import { Agent } from "node:http";
import process from "node:process";

const ending = process.argv[2];
const tracerProvider = configure({ endpoint: process.env.OTLP_ENDPOINT, scheduleDelayMillis: 20 });
for (let i = 0; i < (process.env.SPANS ?? 1); i++) {
  withSpan("the work", { tracerProvider }, () => "done");
}

if (ending === "late") await firstConnection();
if (ending === "shutdown") await tracerProvider.shutdown();
if (ending === "exit") process.exit(3);
if (ending === "throw") throw new Error("uncaught");
console.log("finished");

/** Keeps the process alive until the export on schedule has connected to the receiver. */
function firstConnection() {
  const alive = setInterval(() => {}, 60_000);
  const { addRequest } = Agent.prototype;
  return new Promise((resolve) => {
    Agent.prototype.addRequest = function (request, ...rest) {
      request.once("socket", (socket) => {
        if (socket.connecting) socket.once("connect", resolve);
        else resolve();
      });
      return addRequest.call(this, request, ...rest);
    };
  }).finally(() => clearInterval(alive));
}
