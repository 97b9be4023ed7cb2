import assert from "node:assert/strict";
import { readPrices, usePrices } from "../model/reading/own_prices.ts";
import { Store } from "../server/store/store.ts";
import { claimPrices, reindexSome } from "../server/store/upkeep/reindex.ts";
import { runCli, spawnServer } from "./support/process.ts";
import { readSample, SAMPLES } from "./support/samples.ts";
import { tempFolder } from "./support/server.ts";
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
