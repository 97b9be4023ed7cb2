import Anthropic from "@anthropic-ai/sdk";
import { instrument } from "nodeartifact";
import assert from "node:assert/strict";
import { readPrices, usePrices } from "../model/reading/own_prices.ts";
import { Store } from "../server/store/store.ts";
import { claimPrices, reindexSome } from "../server/store/upkeep/reindex.ts";
import { viewer } from "./library/viewing.ts";
import { callTool } from "./support/mcp.ts";
import { runCli, spawnServer } from "./support/process.ts";
import { readSample, SAMPLES } from "./support/samples.ts";
import { startServer, tempFolder } from "./support/server.ts";
import { eventually } from "./support/wait.ts";

/** One call to gpt-4o, of 1,000 tokens in and 100 out. */
const SAMPLE = "reports/langfuse-sdk.json";
const LIST_PRICE = 0.0035;
const OWN = { "gpt-4o": { input: 100, output: 1000 } };

Deno.test("a price file reaches stored traces and their spans, and leaves with its flag", async () => {
  using folder = tempFolder();
  const [database, file] = [`${folder.path}/test.db`, `${folder.path}/prices.json`];
  Deno.writeTextFileSync(file, `\ufeff${JSON.stringify(OWN)}\r\n`);
  const [{ traceId }] = readSample(SAMPLE);
  for (const [flags, cost] of [[[], LIST_PRICE], [["--prices", file], 0.2], [[], LIST_PRICE]]) {
    await using server = await spawnServer(database, flags);
    await server.sendSample(SAMPLE);
    await eventually(async () =>
      assert.equal((await server.json("/api/v1/traces")).traces[0].cost, cost)
    );
    const { spans } = await server.json(`/api/v1/traces/${traceId}`);
    assert.deepEqual(spans.flatMap((span) => span.cost ?? []), [cost]);
  }
});

Deno.test("a command that reads a file prices it by NODEARTIFACT_PRICES", async () => {
  using folder = tempFolder();
  const file = `${folder.path}/prices.json`;
  const show = (text) => {
    Deno.writeTextFileSync(file, text);
    const env = { NODEARTIFACT_PRICES: file };
    return runCli(["show", new URL(SAMPLE, SAMPLES).pathname], { env });
  };
  assert.match((await show(JSON.stringify(OWN))).stdout, /\$0\.20/);
  const { code, stderr } = await show('{\n"a": { "input": 1, "output": 1, }\n}');
  assert.equal(code, 1);
  assert.match(
    stderr,
    /^nodeartifact: Cannot use the prices in .*prices\.json\. .* in line 2\.\n$/,
  );
});

Deno.test("of two servers with different prices, only the last to start renews summaries", async () => {
  const store = await Store.open(":memory:");
  const costAfterRenewal = async (prices) => {
    usePrices(readPrices(prices));
    const { renewed } = await reindexSome(store);
    return [renewed, (await store.listRecords({ limit: 1 }))[0].cost];
  };
  try {
    await store.appendSpans(readSample(SAMPLE));
    assert.deepEqual(await costAfterRenewal({}), [0, LIST_PRICE]);
    usePrices(readPrices(OWN));
    await claimPrices(store.database);
    assert.deepEqual(await costAfterRenewal(OWN), [1, 0.2]);
    assert.deepEqual(await costAfterRenewal({}), [0, 0.2]);
    assert.deepEqual(await costAfterRenewal(OWN), [0, 0.2]);
  } finally {
    usePrices(new Map());
    await store.close();
  }
});

Deno.test("the library records cache writes that are kept for an hour, at their own price", async () => {
  await using view = await viewer();
  const model = "claude-sonnet-4-5";
  const usage = {
    input_tokens: 0,
    output_tokens: 0,
    cache_creation_input_tokens: 3000,
    cache_creation: { ephemeral_5m_input_tokens: 1000, ephemeral_1h_input_tokens: 2000 },
  };
  const reply = { type: "message", role: "assistant", model, content: [], usage };
  const client = new Anthropic({
    apiKey: "unused",
    fetch: () => Promise.resolve(Response.json(reply)),
  });
  await instrument(client, view).messages.create({ model, max_tokens: 1, messages: [] });
  const [{ cost, costUpperBound }] = await view.traces();
  // $3.75 and $6 for a million tokens.
  assert.deepEqual([cost, costUpperBound], [0.01575, false]);
});

Deno.test("a cost that leaves out a cache's discount is marked wherever it is shown", async () => {
  await using server = await startServer();
  await server.sendSample("senders/smolagents.pb.gz");
  const [{ traceId }] = (await server.json("/api/v1/traces")).traces;
  for (const path of ["/", `/traces/${traceId}`, `/traces/${traceId}/timeline`]) {
    assert.match(await (await fetch(server.url + path)).text(), /≤ \$0\.00/, path);
  }
  for (const [tool, args] of [["list", {}], ["show", {}], ["stats", { by: "model" }]]) {
    const text = await callTool(server.url, tool, args);
    assert.match(text, /≤ \$0\.00/, tool);
    assert.doesNotMatch(text, /(?<!≤ )\$0\.00/, tool);
  }
});
