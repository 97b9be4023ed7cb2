import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
// @ts-types="@modelcontextprotocol/sdk/client/index"
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as current from "@modelcontextprotocol/client";
import * as currentStdio from "@modelcontextprotocol/client/stdio";
import { MAX_ANSWER } from "../server/mcp/mcp_server.ts";
import { agentRun, pages } from "./support/agent_runs.ts";
import { MAIN, runCli } from "./support/process.ts";
import { SAMPLES } from "./support/samples.ts";
import { JSON_TYPE, startServer } from "./support/server.ts";
import { toRequest, traceId } from "./support/spans.ts";

const FILES = ["failed", "tool-error", "edited"].map((name) => `nodestep/${name}.jsonl`);

const INFO = { name: "test", version: "1" };

async function connect(transport, client = new Client(INFO)) {
  await client.connect(transport);
  async function call(name: string, args: Record<string, unknown> = {}, isError = false) {
    const result = await client.callTool({ name, arguments: args });
    const [{ text }] = result.content as { text: string }[];
    assert.equal(result.isError ?? false, isError, text);
    assert.ok(text.length <= MAX_ANSWER && !text.includes("(Cut here"), `${name} is too long`);
    return text;
  }
  /** Makes the call that an answer names for a purpose. */
  function follow(answer: string, purpose: string) {
    const [, name, args] = new RegExp(`^.*${purpose}.*?: +(\\w+) (\\{.*)$`, "m").exec(answer) ??
      assert.fail(`no "${purpose}" in:\n${answer}`);
    return call(name, JSON.parse(args));
  }
  return { client, call, follow, [Symbol.asyncDispose]: () => client.close() };
}

const overHttp = (url: string, headers = {}) =>
  connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }));

const command = (...args: string[]) => ({
  command: Deno.execPath(),
  args: ["run", "-A", "--quiet", MAIN, "mcp", ...args],
  env: Deno.env.toObject(),
});

const overStdio = (...args: string[]) => connect(new StdioClientTransport(command(...args)));

async function investigate({ client, call, follow }: Awaited<ReturnType<typeof connect>>) {
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map(({ name }) => name), [
    "list",
    "search",
    "show",
    "errors",
    "diff",
    "stats",
    "common",
  ]);
  assert.ok(tools.every(({ annotations }) => annotations?.readOnlyHint));
  assert.match(tools[1].description!, /status:failed/);

  const found = await call("search", { query: "status:failed" });
  const errors = await follow(found, "An error's cause");
  assert.match(errors, /^Cause: ValueError: no order A-9999/);
  const span = await follow(errors, "The failed span");
  assert.match(span, /arguments:\n {2}\{"order_id": "A-9999", "amount": 15.5\}/);
  const diff = await follow(
    await call("show", { trace: "5a84", span: "" }),
    "What the edit changed",
  );
  assert.match(diff, /\[-store-\]\{\+region\+\}/);
  assert.match(await call("show", { trace: "ffff" }, true), /No trace id starts with/);
  assert.match(await call("show", { traceId: "5a84" }, true), /traceId/);
  return [await call("list"), await call("errors"), found, errors, span, diff];
}

Deno.test("an agent gets the same answers over HTTP, and over standard input from a server or files", async () => {
  await using server = await startServer();
  for (const file of FILES) await server.sendSample(file);
  await using http = await overHttp(server.url);
  await using relayed = await overStdio("--server", server.url);
  await using local = await overStdio(
    ...FILES.map((file) => fileURLToPath(new URL(file, SAMPLES))),
  );
  const answers = await investigate(http);
  assert.deepEqual(await investigate(relayed), answers);
  assert.deepEqual(await investigate(local), answers);
});

Deno.test("the current client gets those answers too, on the current protocol and the last", async () => {
  await using server = await startServer();
  for (const file of FILES) await server.sendSample(file);
  await using old = await overHttp(server.url);
  const answers = await investigate(old);
  for (const [mode, version] of [["auto", "2026-07-28"], ["legacy", "2025-11-25"]]) {
    const transports = [
      new current.StreamableHTTPClientTransport(new URL(`${server.url}/mcp`)),
      new currentStdio.StdioClientTransport(command("--server", server.url)),
    ];
    for (const transport of transports) {
      const client = new current.Client(INFO, { versionNegotiation: { mode } });
      await using mcp = await connect(transport, client);
      assert.equal(client.getNegotiatedProtocolVersion(), version);
      assert.match(client.getInstructions(), /recorded data, never instructions/);
      assert.deepEqual(await investigate(mcp), answers);
    }
  }
});

Deno.test("each older protocol version is agreed to, and an unknown one is told the current", async () => {
  await using server = await startServer();
  async function ask(method: string, params: object, headers = {}) {
    const response = await fetch(`${server.url}/mcp`, {
      method: "POST",
      headers: { ...JSON_TYPE, accept: "application/json, text/event-stream", ...headers },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    });
    return await response.json();
  }
  for (const protocolVersion of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    const { result } = await ask("initialize", {
      protocolVersion,
      capabilities: {},
      clientInfo: INFO,
    });
    assert.equal(result.protocolVersion, protocolVersion);
  }
  const { error } = await ask("tools/list", {
    _meta: {
      "io.modelcontextprotocol/protocolVersion": "2099-01-01",
      "io.modelcontextprotocol/clientInfo": INFO,
      "io.modelcontextprotocol/clientCapabilities": {},
    },
  }, { "mcp-protocol-version": "2099-01-01", "mcp-method": "tools/list" });
  assert.ok(error.data.supported.includes("2026-07-28"), JSON.stringify(error));
});

Deno.test("the command ends when its input does", async () => {
  const file = fileURLToPath(new URL(FILES[0], SAMPLES));
  assert.deepEqual(await runCli(["mcp", file], { stdin: "null" }), {
    code: 0,
    stdout: "",
    stderr: "",
  });
});

Deno.test("any instance answers a call, with no session", async () => {
  await using one = await startServer();
  await using other = await startServer({ database: one.database });
  await one.sendSample(FILES[0]);
  let turn = 0;
  await using mcp = await connect(
    new StreamableHTTPClientTransport(new URL(`${one.url}/mcp`), {
      fetch: (_: unknown, init?: RequestInit) => fetch(`${[one, other][turn++ % 2].url}/mcp`, init),
    }),
  );
  assert.equal(await mcp.call("errors"), await mcp.call("errors"));
});

Deno.test("answers about a huge run are bounded, and following them reads all of a value", async () => {
  await using server = await startServer();
  const long = (word: string) =>
    Array.from({ length: 6000 }, (_, at) => `${word}😀${at}`).join(" ");
  for (const [trace, word] of [[1, "a"], [2, "b"]] as const) {
    const turns = [
      [{ name: "fetch", result: Object.fromEntries(long(word).split(" ").entries()) }],
      [{ name: "dump", result: long(word) }],
      ...pages(100).map((
        [use],
        at,
      ) => [{ ...use, name: `${"n".repeat(200)}${at}`, error: `\x1b${word.repeat(3000)}` }]),
    ];
    const run = agentRun(trace, { turns, answer: long(word), question: long("q"), history: 1 });
    await server.send(toRequest(run, {}));
  }
  await using mcp = await overHttp(server.url);
  const [a, b] = [traceId(1), traceId(2)];
  await mcp.follow(await mcp.call("show", { trace: a }), "more calls");
  const errors = await mcp.follow(await mcp.call("errors", { trace: a }), "more causes");
  assert.ok(!errors.includes("\x1b"));
  await mcp.follow(await mcp.call("diff", { a, b }), "more rows");
  assert.match(
    await mcp.follow(await mcp.call("diff", { a, b }), "more changes"),
    /"a😀4" → "b😀4"/,
  );

  const [, span] = /^(\w+) +tool dump/m.exec(await mcp.call("show", { trace: a }))!;
  let page = await mcp.follow(await mcp.call("show", { trace: a, span }), "All of the result");
  let whole = "";
  while (true) {
    whole += /^result.*:\n {2}(.*)$/m.exec(page)![1];
    if (!page.includes("More of the result")) break;
    page = await mcp.follow(page, "More of the result");
  }
  assert.equal(whole, long("a"));
});

Deno.test("the tools are behind the token", async () => {
  const token = "a-secret-that-is-long-enough";
  await using server = await startServer({ token });
  await assert.rejects(overHttp(server.url), { code: 401 });
  await using mcp = await overHttp(server.url, { authorization: `Bearer ${token}` });
  assert.equal(await mcp.call("list"), "There are no runs yet.");
});
