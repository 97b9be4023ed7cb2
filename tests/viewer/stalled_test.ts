import assert from "node:assert/strict";
import { toAttributes } from "../../bench/traffic.ts";
import { BROWSER_TEST } from "../support/browser.ts";
import { nodeSpan, runSpan } from "../support/graph_runs.ts";
import { runCli } from "../support/process.ts";
import { jsonSpan, toRequest, traceId } from "../support/spans.ts";
import { openGraphView } from "./graph_page.ts";
import { becomes, modelCall, texts } from "./page_support.ts";

const OPEN = "/v1/traces/open";
const beating = (span, every: number) => ({
  ...span,
  attributes: [
    ...span.attributes,
    ...toAttributes({ "nodestep.thread_id": "t", "nodeartifact.heartbeat_ms": every }),
  ],
});

Deno.test("a run whose sender goes silent", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, server, visit, context } = view;
  const path = `/traces/${traceId(1)}`;
  const call = jsonSpan(1, 9, { parent: 3, start: 3, values: modelCall("gpt-4o", 1, 1) });
  const statuses = async () => {
    const { trace, spans, run } = await server.json(`/api/v1${path}`);
    return [trace, run, ...run.steps, ...spans].map(({ status }) => status).join(" ");
  };
  const timeline = await context.newPage();
  const shown = async () => ({
    header: await texts(page, ".trace-title .badge"),
    steps: await page.locator(".step").evaluateAll((steps) =>
      steps.map(({ dataset }) => dataset.status)
    ),
    running: await Promise.all(
      [page, timeline].map((tab) =>
        tab.locator('main [data-status="running"], main [data-running]').count().then(Boolean)
      ),
    ),
  });
  const STALLED = {
    header: ["Stopped", "stalled"],
    steps: ["completed", "stopped"],
    running: [false, false],
  };

  await t.step("stops in pages that are open, and in every other view", async () => {
    await server.send(toRequest([nodeSpan(1, 1)]));
    await server.send(toRequest([nodeSpan(1, 2), call]), OPEN);
    await visit(path);
    await timeline.goto(`${path}/timeline`);
    await becomes(shown, {
      header: ["Running"],
      steps: ["completed", "running"],
      running: [true, true],
    });

    await server.send(toRequest([beating(runSpan(1), 400)]), OPEN);
    await becomes(shown, STALLED);
    await view.panel.getByText("its end never arrived").waitFor();
    assert.equal(
      await statuses(),
      "stopped stopped completed stopped stopped completed stopped stopped",
    );
    await becomes(async () => /running/i.test(await timeline.locator("main").innerText()), false);
    const { stdout } = await runCli(["show", "--server", server.url]);
    assert.match(stdout, /stopped .*\[stalled\][^]*step 2 act +STOPPED/);
    assert.doesNotMatch(stdout, /running/i);
    for (const address of [path, `${path}/spans/${call.spanId}`, "/threads/t"]) {
      assert.doesNotMatch(
        await (await fetch(server.url + address)).text(),
        />(Running|Working…)</i,
      );
    }
  });

  await t.step("goes on when a heartbeat comes after all, and ends when its spans do", async () => {
    await becomes(async () => {
      await server.send(toRequest([beating(runSpan(1), 400)]), OPEN);
      return shown();
    }, { header: ["Running"], steps: ["completed", "running"], running: [true, true] });
    await becomes(shown, STALLED);
    await server.send(toRequest([call, nodeSpan(1, 2), runSpan(1)]));
    await becomes(shown, {
      header: ["Completed"],
      steps: ["completed", "completed"],
      running: [false, false],
    });
    assert.equal(await statuses(), Array(8).fill("completed").join(" "));
  });

  await t.step("a node whose end was lost stops with its run", async () => {
    await server.send(toRequest([nodeSpan(2, 1)]), OPEN);
    await server.send(toRequest([runSpan(2)]));
    const { spans } = await server.json(`/api/v1/traces/${traceId(2)}`);
    assert.deepEqual(spans.map(({ status }) => status), ["completed", "stopped"]);
  });
});
