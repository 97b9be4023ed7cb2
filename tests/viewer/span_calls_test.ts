import { instrument, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { toAttributes } from "../../bench/traffic.ts";
import { drain } from "../library/agents.ts";
import { EMBEDDER, GPT, LOOKUP, provider } from "../library/providers.ts";
import { runDeno } from "../library/support.ts";
import { viewer } from "../library/viewing.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import { assertFitsAPhone, figures, MARKUP, texts } from "./page_support.ts";

Deno.test("the span page of a call", BROWSER_TEST, async (t) => {
  await using view = await viewer();
  await using mock = provider([LOOKUP]);
  await using browser = await openBrowser(view.server.url);
  const { page, visit } = browser;
  const part = (title: string) => `.span-part:has(> h3:text-matches("^${title}"))`;
  const heads = async () =>
    (await texts(page, ".document > h4")).map((text) => text.replace(/\s+/g, " ").trim());
  async function visitLatest(name: string) {
    const { traceId, spans } = (await view.traces()).at(-1);
    const span = spans.find((span) => span.name.startsWith(name));
    await visit(`/traces/${traceId}/spans/${span.spanId}`);
    return span;
  }
  let traces = 0;
  async function visitSent(attributes: object) {
    const span = jsonSpan(++traces, 1, { attributes: toAttributes(attributes) });
    await view.server.send(toRequest([span]));
    await visit(`/traces/${traceId(traces)}/spans/${spanId(1)}`);
  }

  await t.step("shows a retrieval as its query and its ranked documents", async () => {
    await runDeno("examples/retrieval.ts", { env: { OTLP_ENDPOINT: view.server.url } });
    const { retrieval } = await visitLatest("retrieval");
    await page.locator(part("Query")).getByText("How long does a refund take?").waitFor();
    assert.deepEqual(await heads(), [
      "1 refunds.md score 0.9487",
      "2 shipping.md score 0.5",
      "3 warranty.md score 0.5",
    ]);
    assert.deepEqual(await texts(page, ".document > p"), retrieval.documents.map((d) => d.content));
    await page.getByText("Whole document").first().click();
    await page.getByRole("group", { name: "Document 1" }).waitFor();
    await assertAccessible(page);
    await assertFitsAPhone(page);
  });

  await t.step("shows a model call's settings, tools and first chunk", async () => {
    const tool = {
      type: "function",
      name: "lookup",
      description: "Finds an order.",
      parameters: {},
    };
    await drain(
      instrument(mock.openai(), view).responses.create({
        model: GPT,
        input: "Where is order A-1001?",
        temperature: 0,
        text: { format: { type: "json_schema", name: "order", schema: { type: "object" } } },
        tools: [tool, { type: "web_search" }],
        stream: true,
      }),
    );
    await visitLatest("chat");
    const keys = (title: string) => texts(page, `${part(title)} .attribute-key`);
    assert.deepEqual(await keys("Settings"), ["temperature", "text"]);
    assert.deepEqual(await keys("Tools offered"), ["lookup", "web_search"]);
    await page.locator(part("Tools offered")).getByText("Finds an order.").waitFor();
    assert.match((await figures(page, ".span-top"))["First chunk"], /^[\d.]+ m?s$/);
    await assertAccessible(page);
    await assertFitsAPhone(page);
  });

  await t.step("shows an embedding's text, tokens and cost", async () => {
    await instrument(mock.openai(), view).embeddings.create({ model: EMBEDDER, input: "A refund" });
    await visitLatest("embeddings");
    await page.locator(part("Input")).getByText("A refund").waitFor();
    const { Tokens, Cost } = await figures(page, ".span-top");
    assert.match(`${Tokens} ${Cost}`, /^500 in.* \$0\.00001/);
  });

  await t.step("reads a search of the application's own, and tells none from unknown", async () => {
    const search = (found: unknown, captureContent = true) => {
      const options = { tracerProvider: view.tracerProvider, captureContent, input: "refund" };
      withSpan("search", { ...options, kind: "RETRIEVER" }, () => found);
      return visitLatest("search");
    };
    await search([{ url: MARKUP, text: MARKUP, score: 2 }, "Plain text"]);
    assert.deepEqual(await heads(), [`1 ${MARKUP} score 2`, "2 no source"]);
    assert.deepEqual(await texts(page, ".document > p"), [MARKUP, "Plain text"]);
    await search([]);
    await page.getByText("The search found nothing.").waitFor();
    await search([], false);
    assert.equal(await page.locator(part("Documents")).count(), 0);
  });

  await t.step("reads OpenInference's documents", async () => {
    await visitSent({
      "openinference.span.kind": "RERANKER",
      "reranker.query": "When does the ferry leave?",
      "reranker.output_documents.0.document.content": "Hourly.",
      "reranker.output_documents.0.document.score": "0.97",
      "reranker.output_documents.0.document.metadata": '{"file_name":"a.pdf","page_label":"4"}',
      "reranker.output_documents.1.document.id": "d2",
    });
    await page.locator(part("Query")).getByText("When does the ferry leave?").waitFor();
    assert.deepEqual(await heads(), ["1 a.pdf, page 4 score 0.97", "2 d2"]);
  });

  await t.step("keeps ranks true in a list that was shortened", async () => {
    const found = Array.from({ length: 1000 }, (_, i) => ({ id: `d${i + 1}` }));
    const options = { tracerProvider: view.tracerProvider, maxValueBytes: 256 };
    withSpan("search", { ...options, kind: "RETRIEVER" }, () => found);
    await visitLatest("search");
    const shown = await heads();
    assert.deepEqual([shown[0], shown.at(-1)], ["1 d1", "1000 d1000"]);
    assert.ok(shown.length < 30 && shown.every((head) => /^(\d+) d\1$/.test(head)));
    await page.locator(part("Documents")).getByText("Shortened by the sender").waitFor();
  });
});
