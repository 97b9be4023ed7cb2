import assert from "node:assert/strict";
import { BROWSER_TEST } from "../support/browser.ts";
import { runsRequest } from "../support/experiments.ts";
import { nodeSpan, runSpan } from "../support/graph_runs.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import { openGraphView } from "./graph_page.ts";
import { run, texts } from "./page_support.ts";

Deno.test("text that is long or nearly empty", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, server, visit } = view;

  await t.step("an input without a value follows the name of its run", async () => {
    const inputs = ["{}", "[]", '{"messages": [], "draft": null}', '{"count": 0}', '["a"]'];
    await server.send(
      toRequest(inputs.map((input, at) => runSpan(10 + at, { "nodestep.input": input }))),
    );
    await visit("/");
    assert.deepEqual(
      (await texts(page, ".trace-link")).sort(),
      inputs.map((input, at) => at < 3 ? `nodestep.graph agent ${input}` : input).sort(),
    );
  });

  await t.step("a step's name wraps, and what is still cut shows on hover", async () => {
    const names = ["think", "validate_customer_record", "validate_".repeat(9)];
    await view.show(1, [...names.map((node, at) => nodeSpan(1, at + 1, { node })), runSpan(1)]);
    const tooltips = [];
    for (const name of await page.locator(".step-name").all()) {
      await name.hover();
      tooltips.push(await name.getAttribute("title"));
    }
    assert.deepEqual(tooltips, [null, null, names[2]]);
    await page.mouse.move(0, 0);
    assert.equal(await page.locator(".step-name[title]").count(), 0);
  });

  await t.step("a long attribute key breaks after a dot", async () => {
    const key = "llm.input_messages.2.message.tool_calls.0.tool_call.function.name";
    await server.send(toRequest([jsonSpan(2, 1, { values: { [key]: "run_sql" } })]));
    await visit(`/traces/${traceId(2)}/timeline?span=${spanId(1)}`);
    const lines = await page.locator(".attribute-key", { hasText: key }).evaluate((element) => {
      const range = document.createRange();
      return Array.from(element.childNodes).filter((node) => node.textContent!.trim())
        .map((node) => (range.selectNode(node), range.getClientRects().length));
    });
    assert.deepEqual(lines, key.split(".").map(() => 1));
  });

  await t.step("a hit keeps to one line and to its order, wherever its match is", async () => {
    const results = ["Quokka first", `(${"word ".repeat(30)}then, quokka last)`];
    await server.send(toRequest(
      results.map((result, at) => run(3 + at, "Ask", { "gen_ai.tool.call.result": result })),
    ));
    await visit("/?q=text:quokka");
    const hits = await page.locator(".search-hit").evaluateAll((links) =>
      links.map((link) => {
        const [name, mark] = [".search-hit-span", "mark"]
          .map((part) => link.querySelector(part)!.getBoundingClientRect());
        const caret = document.caretPositionFromPoint(mark.left - 1, mark.top + mark.height / 2)!;
        const before = caret.offsetNode.textContent!.slice(0, caret.offset);
        return { level: Math.abs(name.bottom - mark.bottom) < 4, before: before.slice(-6) };
      })
    );
    assert.deepEqual(hits.map(({ level }) => level), [true, true]);
    assert.equal(hits[0].before, "then, ");
  });

  await t.step("a nested run's input shows in the timeline of a small window", async () => {
    await server.send(
      toRequest([runSpan(5), { ...runSpan(5), spanId: spanId(2), parentSpanId: spanId(1) }]),
    );
    await page.setViewportSize({ width: 1000, height: 700 });
    await visit(`/traces/${traceId(5)}/timeline`);
    const row = page.locator(".span-text", { hasText: "Count up" });
    assert.ok(await row.evaluate((text) => text.scrollWidth <= text.clientWidth));
    assert.equal(await row.innerText(), "agent Count up");
    await page.setViewportSize({ width: 1440, height: 900 });
  });

  await t.step("an experiment's tiles fill their rows evenly", async () => {
    await server.send(runsRequest([
      { id: 21, experiment: "plain" },
      { id: 22, experiment: "judged", score: 1 },
    ]));
    for (const [name, rows] of [["plain", [6]], ["judged", [5, 4]]] as const) {
      await visit(`/experiments?a=${name}`);
      const tops = await page.locator(".figure-tiles > div")
        .evaluateAll((tiles) => tiles.map((tile) => tile.getBoundingClientRect().top));
      assert.deepEqual([...Map.groupBy(tops, Number).values()].map((row) => row.length), rows);
    }
  });
});
