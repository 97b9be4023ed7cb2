// Asks a mock model in ways that a rerun cannot answer, and that its recording does not hold.
import { enableTracing, exporters, flushTraces, setSession, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { request } from "node:http";
import process from "node:process";

// A provider's client keeps `fetch` in the same way.
const earlyFetch = fetch;
const { rerun } = await import("nodeartifact/testing");

const step = () => withSpan("tool_execution.step", () => "done");
enableTracing({ exporters: [exporters.jsonl()] });
setSession("run");
step();
await flushTraces();
enableTracing({ exporters: [] });
/** Makes a request whose failure is ignored, and then the one recorded call. */
const rerunWith = (send) =>
  rerun(`${process.env.TRACE_DIR}/run.jsonl`, () => send().then(step, step));

const url = `${process.env.MOCK}/v1/chat/completions`;
const body = JSON.stringify({ model: "gpt-5", messages: [{ role: "user", content: "Hi" }] });
const post = { method: "POST", body };
await assert.rejects(rerunWith(() => earlyFetch(url, post)), /made before "nodeartifact\/testing"/);
await assert.rejects(
  rerunWith(() =>
    new Promise((resolve, reject) => request(url, post, resolve).on("error", reject).end(body))
  ),
  /only requests that are made with fetch/,
);

await rerunWith(async () => await new Request(url, post).text());
await rerunWith(async () =>
  await (await earlyFetch(`${process.env.MOCK}/orders`, { ...post, body: '{"id":1}' })).text()
);
assert.ok(!("referrerPolicy" in {}));
console.log("ok");
