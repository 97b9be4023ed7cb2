import assert from "node:assert/strict";
import { innermostFrames } from "./abridge.ts";

const [own, packaged] = [
  "  at weigh (/app/tools.ts:3:1)",
  "  at run (/app/node_modules/x/a.js:1:1)",
];
const framesOf = (...frames: string[]) =>
  innermostFrames({ type: null, message: "no", stack: ["Error: no", ...frames].join("\n") })
    ?.split("\n");

Deno.test("a stack ends where a package called the program's own code", () => {
  assert.deepEqual(framesOf(own, own, packaged, own), [own, own]);
  assert.deepEqual(framesOf(packaged, own, packaged), [packaged, own]);
  const runtime = "  at fetch (node:internal/deps/undici:1:1)";
  assert.deepEqual(framesOf(runtime, packaged, own, packaged), [runtime, packaged, own]);
  assert.deepEqual(framesOf(packaged, packaged), [packaged, packaged]);
});

Deno.test("a wrapped error shows its deepest cause", () => {
  const causes = ["Caused by: Error: middle", packaged, "Caused by: Error: refused"];
  assert.deepEqual(framesOf(packaged, ...causes, own), ["Caused by: Error: refused", own]);
  assert.deepEqual(framesOf(own, ...causes), ["Caused by: Error: refused", own]);
});
