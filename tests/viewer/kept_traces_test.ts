import assert from "node:assert/strict";
import { nooaRequests, nooaSpan, sendNooa } from "../../bench/journal_traffic.ts";
import { startServer } from "../support/server.ts";
import { toRequest, traceId } from "../support/spans.ts";
import { run } from "./page_support.ts";

Deno.test("a trace that was opened gains the messages that its journal brings later", async () => {
  await using server = await startServer();
  const turns = [["Is the kettle in stock?", "Seven are."]];
  const requests = nooaRequests({ session: "shop", trace: 1, system: "You run a shop.", turns });
  const address = `/traces/${traceId(1)}/spans/${nooaSpan("", 1, 1).spanId}/details`;
  const shown = async () => JSON.stringify(await server.json(address));
  await sendNooa(server.url, requests.filter(({ path }) => path === "/v1/traces"), 1);
  assert.doesNotMatch(await shown(), /You run a shop/);
  await sendNooa(server.url, requests.filter(({ path }) => path !== "/v1/traces"), 1);
  assert.match(await shown(), /You run a shop/);
});

Deno.test("lists that ask the same share one search, and all see the next change", async () => {
  await using server = await startServer();
  const { store } = server;
  const scan = store.scan.bind(store);
  let searches = 0;
  store.scan = (options) => (searches++, scan(options));
  for (const count of [1, 2]) {
    await server.send(toRequest([run(count, "order")]));
    const pages = await Promise.all(Array.from({ length: 20 }, () => server.json("/results")));
    assert.deepEqual(new Set(pages.map(({ traces }) => traces.length)), new Set([count]));
  }
  // A result ages, so a slow machine may search again.
  assert.ok(searches >= 2 && searches <= 6, `${searches} searches`);
});
