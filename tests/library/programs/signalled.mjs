// Ends one span, leaves another open, and waits for a signal. Its arguments are the receiver, the
// signal, and how the program treats that signal.
import { configure, withSpan } from "nodeartifact";
import process from "node:process";

const [endpoint, signal, behaviour] = process.argv.slice(2);
const tracerProvider = configure({ endpoint, scheduleDelayMillis: 3_600_000 });
const on = (handler) =>
  (globalThis.Deno?.addSignalListener ?? process.on.bind(process))(signal, handler);
const off = (handler) =>
  (globalThis.Deno?.removeSignalListener ?? process.off.bind(process))(signal, handler);

const handlers = {
  exits: () => process.exit(7),
  "exits, added first": () => process.exit(7),
  "winds down": () => clearInterval(alive),
  "handles one": () => off(handle),
  "raises it again"() {
    off(handle);
    (globalThis.Deno ?? process).kill(process.pid, signal);
    clearInterval(alive);
  },
};
function handle() {
  handlers[behaviour]();
  if (behaviour !== "raises it again") console.log("handled");
}

const alive = setInterval(() => {}, 60_000);
if (behaviour.endsWith("added first")) on(handle);
withSpan("finished work", { tracerProvider }, () => "done");
withSpan("open work", { tracerProvider }, () => new Promise(() => {}));
if (behaviour in handlers && !behaviour.endsWith("added first")) on(handle);
console.log("ready");
while (behaviour === "busy");
