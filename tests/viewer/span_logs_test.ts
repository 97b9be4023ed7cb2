import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { jsonLog, toLogsRequest } from "../support/logs.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";

const MARKUP = "<img src=x onerror=alert(1)> stock is low";

Deno.test(
  "a span's page has its logged messages, evaluations and other logs",
  BROWSER_TEST,
  async () => {
    await using server = await startServer();
    await server.send(toRequest([jsonSpan(1, 1, { values: { "gen_ai.operation.name": "chat" } })]));
    const records = [
      jsonLog(1, 1, { content: "Where is my order?" }, { eventName: "gen_ai.user.message" }),
      jsonLog(1, 1, { message: { content: "On its way." } }, { eventName: "gen_ai.choice" }),
      jsonLog(1, 1, undefined, {
        eventName: "gen_ai.evaluation.result",
        values: { "gen_ai.evaluation.name": "relevance", "gen_ai.evaluation.score.value": 0.25 },
      }),
      jsonLog(1, 1, MARKUP, { at: 40, severityText: "WARNING", values: { left: 2 } }),
      jsonLog(1, 1, { items: ["kettle"] }, { at: 20, eventName: "cart.saved", severityNumber: 9 }),
      jsonLog(1, 1, "The warehouse did not answer in time, so the order is taken from the cache", {
        at: 90,
        severityNumber: 17,
      }),
    ];
    await server.send(toLogsRequest(records), "/v1/logs");
    await using browser = await openBrowser(server.url);
    const { page } = browser;
    await browser.visit(`/traces/${traceId(1)}/spans/${spanId(1)}`);
    const part = (title) =>
      page.locator(".span-part", { has: page.locator(`h3:has-text("${title}")`) });
    assert.match(await part("Input").innerText(), /Where is my order\?/);
    assert.match(await part("Output").innerText(), /On its way\./);
    assert.match(await part("Evaluations").innerText(), /relevance\s+0\.25/);
    const lines = (await part("Logs").locator(".log-line").allTextContents()).map((line) =>
      line.trim().replace(/ +/g, " ")
    );
    assert.deepEqual(lines.slice(0, 2), ["INFO cart.saved", `WARNING ${MARKUP}`]);
    assert.match(await part("Logs").innerText(), /3 GenAI records/);
    await assertAccessible(page);
  },
);
