// Asks a mock model in ways that a rerun cannot answer, and that its recording does not hold.
import { enableTracing, exporters, flushTraces, setSession, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import http2 from "node:http2";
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

// The mock stands in for Bedrock, which only the request's header names.
const bodies = [];
const mock = http2.createServer((request, response) =>
  request.on("data", (body) => bodies.push(`${request.url} ${body}`)).on(
    "end",
    () => response.end(),
  )
);
await once(mock.listen(0, "127.0.0.1"), "listening");
const session = http2.connect(`http://127.0.0.1:${mock.address().port}`);
const postHttp2 = (path, headers) => () =>
  once(
    session.request({ ":method": "POST", ":path": path, ...headers }).end("{}").resume(),
    "close",
  );
const bedrock = { ":authority": "bedrock-runtime.us-east-1.amazonaws.com:443" };
await postHttp2("/model/outside/converse", bedrock)();
await assert.rejects(
  rerunWith(postHttp2("/model/m/converse", bedrock)),
  /cannot answer a request to bedrock-runtime\S+com\/model\/m\/converse/,
);
await assert.rejects(rerunWith(postHttp2("/v1/chat/completions")), /made with fetch/);
await rerunWith(postHttp2("/orders"));
assert.deepEqual(bodies, ["/model/outside/converse {}", "/orders {}"]);
session.destroy();
mock.close();

await rerunWith(async () => await new Request(url, post).text());
await rerunWith(async () =>
  await (await earlyFetch(`${process.env.MOCK}/orders`, { ...post, body: '{"id":1}' })).text()
);
assert.ok(!("referrerPolicy" in {}));
console.log("ok");
