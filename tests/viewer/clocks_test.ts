import assert from "node:assert/strict";
import { BROWSER_TEST } from "../support/browser.ts";
import { nodeSpan, runSpan } from "../support/graph_runs.ts";
import { readSample } from "../support/samples.ts";
import { jsonSpan, spanId, toRequest, traceId } from "../support/spans.ts";
import { openGraphView } from "./graph_page.ts";
import { figures, texts } from "./page_support.ts";

Deno.test("times that cannot be true", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, server, visit } = view;

  /** The order of the graph's steps, the timeline's rows, the API's spans and the explorer's calls. */
  async function assertOrder(id: string, steps: string[], names: string[]) {
    await visit(`/traces/${id}?graph`);
    assert.deepEqual(await texts(page, ".step-name"), steps);
    assert.doesNotMatch(await page.locator("main").innerText(), /1970|-\d+(\.\d+)? m?s/);
    await visit(`/traces/${id}/timeline`);
    assert.deepEqual(await texts(page, ".span-name"), names.map((name) => name.split(" ").at(-1)));
    const { spans, trace } = await server.json(`/api/v1/traces/${id}`);
    const { calls } = await server.json(`/api/v1/explorer/show?trace=${id}`);
    for (const list of [spans, calls]) assert.deepEqual(list.map(({ name }) => name), names);
    return { spans, trace };
  }

  await t.step("a clock that is 5 s behind is corrected", async () => {
    await server.sendSample("reports/clock-skew.json");
    const { trace } = await assertOrder(
      readSample("reports/clock-skew.json")[0].traceId,
      ["gpt-4o", "timetable", "gpt-4o"],
      ["desk", "chat", "execute_tool timetable", "chat"],
    );
    assert.equal(trace.durationMs, 1000);
    assert.equal((await figures(page, ".trace-header")).Duration, "1.00 s");
  });

  const time = (start: number) => jsonSpan(1, 1, { start }).startTimeUnixNano;
  const broken = [
    ["no start", { startTimeUnixNano: "0" }],
    ["an end before its start", { endTimeUnixNano: time(-5000) }],
    ["no end", { endTimeUnixNano: "0" }],
  ] as const;
  for (const [at, [fault, times]] of broken.entries()) {
    await t.step(`a step with ${fault} keeps its place, and has no duration`, async () => {
      const [number, nodes] = [at + 1, ["think", "act", "answer"]];
      const steps = nodes.map((node, step) => nodeSpan(number, step + 1, { node }));
      Object.assign(steps[1], times);
      await server.send(toRequest([...steps, { ...runSpan(number), endTimeUnixNano: time(11) }]));
      const names = ["nodestep.graph agent", ...nodes.map((node) => `nodestep.node ${node}`)];
      const { spans, trace } = await assertOrder(traceId(number), nodes, names);
      assert.deepEqual([trace.startTime, trace.durationMs], [spans[0].startTime, 10]);
      assert.deepEqual(spans.map(({ durationMs }) => durationMs), [10, 1, null, 1]);
      assert.equal(spans[2].startTime === null, fault === "no start");
      await visit(`/traces/${traceId(number)}/spans/${spanId(3)}`);
      assert.doesNotMatch(await page.locator("main").textContent(), /1970-|running/);
    });
  }
});
