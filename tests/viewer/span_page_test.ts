import assert from "node:assert/strict";
import { toAttributes } from "../../bench/traffic.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { largeJson } from "../support/graph_runs.ts";
import { readSample } from "../support/samples.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import {
  assertFitsAPhone,
  becomes,
  failure,
  figures,
  MARKUP,
  modelCall,
  texts,
} from "./page_support.ts";

Deno.test("the span page", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const part = (title: string) => `.span-part:has(> h3:text-matches("^${title}"))`;
  let traces = 0;
  async function visitSpan(fields: Parameters<typeof jsonSpan>[2]) {
    await server.send(toRequest([jsonSpan(++traces, 1, fields)], { "host.name": "web-1" }));
    await visit(`/traces/${traceId(traces)}/spans/${spanId(1)}`);
  }
  async function visitSample(file: string, name: string) {
    await server.sendSample(file);
    const span = readSample(file).findLast((span) => span.name === name)!;
    await visit(`/traces/${span.traceId}/spans/${span.spanId}`);
  }

  await t.step("shows a model call's messages, tokens, cost and grouped attributes", async () => {
    await visitSample("nodestep/order.jsonl", "chat gpt-6-luna");
    assert.deepEqual(await texts(page, `${part("Input")} .message-role`), [
      "User",
      "Assistant",
      "Tool",
    ]);
    await page.locator(`${part("Output")} .message-body`).getByText("Order A-1001 has shipped.")
      .waitFor();
    const { Tokens, Cost, Model } = await figures(page, ".span-top");
    assert.deepEqual([Tokens, Model], ["160 in 9 out", "gpt-6-luna"]);
    assert.match(Cost, /^\$0\.0000\d+$/);
    assert.deepEqual(await texts(page, `${part("Attributes")} h4`), ["gen_ai.*", "nodestep.*"]);
    await page.getByText("gen_ai.output.messages").click();
    await page.getByRole("group", { name: "gen_ai.output.messages" }).waitFor();
    await assertAccessible(page);
    await assertFitsAPhone(page);
  });

  await t.step("is readable without a script", async () => {
    await using plain = await openBrowser(server.url, { javaScriptEnabled: false });
    await plain.page.goto(page.url());
    await plain.page.getByText("gen_ai.output.messages").click();
    const value = plain.page.getByRole("group", { name: "gen_ai.output.messages" });
    assert.match(await value.innerText(), /Order A-1001 has shipped/);
  });

  await t.step("shows a failed tool's arguments, error and stack", async () => {
    await visitSample("nodestep/failed.jsonl", "execute_tool refund_order");
    assert.match((await texts(page, part("Arguments")))[0], /order_id.*A-9999/);
    assert.deepEqual(await texts(page, ".span-error strong"), ["ValueError: no order A-9999"]);
    await page.getByText("Stack trace").click();
    await page.locator(".span-error").getByText("Traceback").waitFor();
    await assertAccessible(page);
  });

  await t.step("shows what a paused run asked", async () => {
    await server.sendSample("nodestep/approval.jsonl");
    const [{ traceId, spanId }] = readSample("nodestep/approval.jsonl").filter((span) =>
      span.events.length
    );
    await visit(`/traces/${traceId}/spans/${spanId}`);
    assert.match((await texts(page, part("Paused on")))[0], /tool_name.*refund_order/);
    assert.match(
      (await texts(page, ".outcome-text"))[0],
      /^Approve refund_order\(order_id: "A-1002"/,
    );
    await assertAccessible(page);
  });

  await t.step("shows a code execution's code, output and error", async () => {
    await visitSpan({
      name: "code_execution",
      ...failure("KeyError: 'total'"),
      values: {
        "openinference.span.kind": "TOOL",
        "input.value": { code: "print(1)\norder['total']" },
        "output.value": { stdout: "1\n", stderr: "careful\n", returned_value: null },
      },
    });
    assert.deepEqual(await texts(page, ".listing[data-as=code] pre span"), [
      "print(1)",
      "order['total']",
    ]);
    assert.deepEqual(await texts(page, ".listing:not([data-as=code]) pre"), ["1", "careful"]);
    assert.deepEqual(await texts(page, ".span-error strong"), ["KeyError: 'total'"]);
    await assertAccessible(page);
  });

  await t.step("marks what was shortened or lost", async () => {
    const key = "gen_ai.input.messages";
    const values = { ...modelCall("house", 1, 1), [key]: [{ role: "user", content: "Hi" }] };
    const truncated = {
      key: "nodestep.truncated",
      value: { arrayValue: { values: [{ stringValue: key }] } },
    };
    await visitSpan({
      attributes: [...toAttributes(values), truncated],
      droppedAttributesCount: 1200,
      droppedEventsCount: 1,
      droppedLinksCount: 2,
    });
    assert.deepEqual(await texts(page, ".attribute-key:has(.badge)"), [`${key} shortened`]);
    assert.match((await texts(page, part("Input")))[0], /Shortened by the sender/);
    assert.deepEqual(await texts(page, ".span-details .callout strong"), [
      "1,200 attributes were lost.",
      "1 event was lost.",
      "2 links were lost.",
    ]);
    assert.equal((await figures(page, ".span-top")).Cost, "unknown");
    await assertAccessible(page);
  });

  await t.step("shows events, links, the resource and odd values, all as text", async () => {
    await visitSpan({
      name: MARKUP,
      attributes: [
        { key: "__proto__", value: { stringValue: MARKUP } },
        { key: "bytes", value: { bytesValue: "AQID" } },
        { key: "id", value: { intValue: "9223372036854775807" } },
        { key: "n10", value: { doubleValue: "NaN" } },
        { key: "n9", value: { boolValue: false } },
      ],
      events: [{
        name: MARKUP,
        timeUnixNano: "1790000000001500000",
        attributes: toAttributes({ try: 2 }),
      }],
      links: [{
        traceId: traceId(1),
        spanId: spanId(1),
        attributes: toAttributes({ why: "retry" }),
      }],
    });
    assert.deepEqual(await texts(page, `${part("Attributes")} .attribute`), [
      `__proto__ ${MARKUP}`,
      "bytes AQID",
      "id 9223372036854775807",
      "n9 false",
      "n10 NaN",
    ]);
    assert.deepEqual(await texts(page, `${part("Events")} :is(h4, .attribute)`), [
      `${MARKUP} +500.0 µs`,
      "try 2",
    ]);
    assert.deepEqual(await texts(page, `${part("Resource")} .attribute`), [
      "host.name web-1",
      "service.name support",
    ]);
    assert.equal(await page.locator("#injected").count(), 0);
    await assertFitsAPhone(page);
    await page.locator(`${part("Links")} a`).click();
    await becomes(() => texts(page, ".span-title h2"), ["code_execution"]);
  });

  await t.step("leaves a 5 MB prompt out of the page, and loads all of it", async () => {
    const messages = Array.from({ length: 100 }, (_, at) => ({
      role: "user",
      content: `message ${at + 1}: ${"lorem ipsum ".repeat(4500)}`,
    }));
    await visitSpan({ values: { ...modelCall("house", 1, 1), "gen_ai.input.messages": messages } });
    assert.ok((await (await fetch(page.url())).text()).length < 50_000);
    await page.locator(part("Input")).getByText("message 100:").waitFor();
    await page.getByText("94 earlier messages").click();
    await page.locator(part("Input")).getByText("message 1:").waitFor();
    const sent = page.waitForResponse("**/values/*");
    await page.getByText("gen_ai.input.messages").click();
    assert.equal(await (await sent).text(), JSON.stringify(messages));
  });

  await t.step(
    "gives attributes and events past 2,000 in batches, and leaves none out",
    async () => {
      const values = Object.fromEntries(
        Array.from({ length: 60_000 }, (_, at) => [`key${at}`, at]),
      );
      const events = Array.from({ length: 2003 }, (_, at) => ({ name: `event ${at}` }));
      await server.send(toRequest([{ ...jsonSpan(++traces, 1, { values }), events }]));
      await visit(`/traces/${traceId(traces)}/spans/${spanId(1)}`);
      assert.match(await page.innerText(`${part("Attributes")} > h3`), /60,000/);
      const { groups } = await server.json(`${new URL(page.url()).pathname}/details`);
      const [batch, last] = groups[0].attributes.slice(2000);
      assert.equal(last.label, "Attributes 52,001 to 60,000");
      assert.deepEqual(
        Object.entries({ ...await server.json(batch.src), ...await server.json(last.src) }),
        Object.entries(values).slice(2000),
      );
      await page.getByText("Events 2,001 to 2,003").click();
      await page.getByText('"event 2002"').waitFor();
    },
  );

  await t.step("answers an unknown address with a page that says so", async () => {
    const known = `/traces/${traceId(1)}`;
    for (
      const path of [
        `${known}/spans/${spanId(9)}`,
        `${known}/spans/${spanId(1)}/values/0`,
        "/traces/nope/timeline",
        "/threads/nope",
        "/nope",
      ]
    ) {
      assert.equal((await page.goto(path))!.status(), 404);
      assert.deepEqual([await page.title(), await texts(page, "h1")], ["Error 404 · nodeartifact", [
        "Not found",
      ]]);
    }
    await assertAccessible(page);
    assert.ok(browser.problems.splice(0).every((problem) => problem.includes("404")));
  });
});

Deno.test("the server renders a collapsed value as text, and not as a tree", async () => {
  await using server = await startServer();
  const values = Object.fromEntries(
    Array.from({ length: 50 }, (_, at) => [`doc.${at}`, largeJson(1000)]),
  );
  await server.send(toRequest([jsonSpan(1, 1, { values })]));
  const html = await (await fetch(`${server.url}/traces/${traceId(1)}/spans/${spanId(1)}`)).text();
  assert.equal(html.match(/<div class="plain-text mono"[^<]+the needle/g).length, 50);
  assert.doesNotMatch(html, /json-row/);
});
