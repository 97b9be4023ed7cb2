import assert from "node:assert/strict";
import { jsonSpan, toProtobuf, traceId } from "../support/spans.ts";
import { assertLimit, localServer, numbered } from "./support.ts";

const search = (server, q) => server.ask(`/api/v1/traces?${new URLSearchParams({ q })}`);
const mcp = (server, body) =>
  server.ask("/mcp", body, { accept: "application/json, text/event-stream" });
const toolCall = (name, args) =>
  JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name, arguments: args },
  });

Deno.test("a search may have 2,000 characters and 16 text: filters", async () => {
  await using server = await localServer();
  await assertLimit(2000, (size) => search(server, "text:".padEnd(size, "é")), 400, /2000/);
  const texts = (count) => search(server, numbered(count, (at) => `text:word${at}`).join(" "));
  await assertLimit(16, texts, 400, /16 text: filters/);
});

Deno.test("plain words are never cut, so a long search finds only what matches it", async () => {
  await using server = await localServer();
  const asked = (trace, end) =>
    jsonSpan(trace, 1, {
      values: { "nodestep.input": `${"a ".repeat(150)}${end}` },
      name: "nodestep.graph agent",
    });
  await server.send(toProtobuf([asked(1, "keep"), asked(2, "drop")]));
  const { text } = await search(server, `${"a ".repeat(150)}drop`);
  assert.deepEqual(JSON.parse(text).traces.map((trace) => trace.traceId), [traceId(2)]);
  await assertLimit(2000, (size) => search(server, "a".repeat(size)), 400, /2000/);
});

Deno.test("a page of the API has up to 1,000 rows", async () => {
  await using server = await localServer();
  await server.send(toProtobuf(numbered(1001, (trace) => jsonSpan(trace, 1))));
  const paths = [
    "traces?",
    "experiments?",
    "explorer/list?",
    `compare?a=${traceId(1)}&b=${traceId(2)}&`,
  ];
  for (const path of paths) {
    await assertLimit(1000, (rows) => server.ask(`/api/v1/${path}limit=${rows}`), 400, /1 to 1000/);
  }
  assert.equal((await server.json("/api/v1/traces?limit=1000")).traces.length, 1000);
});

Deno.test("an MCP request may have 64 KiB, and ask for 50 rows", async () => {
  await using server = await localServer();
  await assertLimit(65_536, (size) => mcp(server, toolCall("list", {}).padEnd(size)), 413, /65536/);
  for (const [limit, isError] of [[50, undefined], [51, true]]) {
    const { text } = await mcp(server, toolCall("list", { limit }));
    assert.equal(JSON.parse(text).result.isError, isError);
  }
});

Deno.test("a summary cuts each text at its limit, and the span keeps all of it", async () => {
  await using server = await localServer();
  const model = { "openinference.span.kind": "LLM" }, tool = { "openinference.span.kind": "TOOL" };
  const limits = [
    [
      "input",
      4000,
      (text) => ({ values: { "openinference.span.kind": "AGENT", "input.value": text } }),
    ],
    ["error", 300, (message) => ({ status: { code: 2, message } })],
    ["name", 200, (name) => ({ name })],
    ["service", 200, () => ({}), "service.name"],
    ["models", 200, (text) => ({ values: { ...model, "llm.model_name": text } })],
    ["tools", 200, (text) => ({ values: { ...tool, "tool.name": text } })],
  ];
  let trace = 0;
  for (const [name, limit, fields, resourceKey] of limits) {
    for (const size of [limit, limit + 1]) {
      const text = "a".repeat(size);
      const span = jsonSpan(++trace, 1, fields(text));
      await server.send(toProtobuf([span], resourceKey && { [resourceKey]: text }));
      const path = `/api/v1/traces/${span.traceId}`;
      const shown = String((await server.json(path)).trace[name]);
      assert.equal(shown, size === limit ? text : `${text.slice(2)}…`, name);
      assert.ok((await server.ask(`${path}/spans/${span.spanId}`)).text.includes(text), name);
    }
  }
});

Deno.test("long thread and experiment names stay apart, and each finds only its own trace", async () => {
  await using server = await localServer();
  let trace = 0;
  for (const size of [300, 4000, 4001, 6000]) {
    const names = ["x", "y"].map((last) => "a".repeat(size - 1) + last);
    const ids = names.map(() => traceId(++trace));
    for (const [at, name] of names.entries()) {
      const span = jsonSpan(trace - 1 + at, 1, { values: { "session.id": name } });
      await server.send(toProtobuf([span], { experiment: name }));
    }
    const [a, b] = await Promise.all(
      ids.map(async (id) => (await server.json(`/api/v1/traces/${id}`)).trace),
    );
    assert.deepEqual([a.thread === names[0], a.thread.length], [
      size <= 4000,
      Math.min(size, 4000),
    ]);
    assert.ok(a.thread !== b.thread && a.experiment !== b.experiment);
    for (const thread of [names[0], a.thread]) {
      const { count, examples } = await server.json(
        `/api/v1/deletion?thread=${encodeURIComponent(thread)}`,
      );
      assert.deepEqual([count, examples[0].traceId], [1, ids[0]]);
    }
  }
});

Deno.test("a summary lists 64 models and 512 tools", async () => {
  await using server = await localServer();
  let trace = 0;
  const limits = [["models", 64, "LLM", "llm.model_name"], ["tools", 512, "TOOL", "tool.name"]];
  for (const [name, limit, kind, key] of limits) {
    for (const count of [limit, limit + 1]) {
      const names = numbered(count, (at) => `n${100 + at}`);
      trace++;
      await server.send(
        toProtobuf(
          names.map((one, at) =>
            jsonSpan(trace, at + 1, { values: { "openinference.span.kind": kind, [key]: one } })
          ),
        ),
      );
      const summary = (await server.json(`/api/v1/traces/${traceId(trace)}`)).trace;
      assert.deepEqual([summary[name], summary.spanCount], [names.slice(0, limit), count]);
    }
  }
});
