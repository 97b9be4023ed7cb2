// A traced method returns a promise that it keeps. The argument says who handles its rejection.
import { instrument } from "nodeartifact";
import assert from "node:assert/strict";
import process from "node:process";
import { setImmediate as nextTurn } from "node:timers/promises";

const use = process.argv[2];
let fail;
const client = instrument({
  ready: new Promise((_, reject) => fail = reject),
  connect() {
    if (use === "handled inside") this.ready.catch(() => {});
    return this.ready;
  },
  start() {
    return this.connect();
  },
});

if (use === "listener") process.on("unhandledRejection", () => console.log("unhandled"));
const promise = client.start();
assert.ok(promise === client.ready);
if (use === "awaited later") await nextTurn();
setImmediate(() => fail(new Error("no connection")));
try {
  if (use.startsWith("awaited")) await promise;
} catch {
  console.log("caught");
}
