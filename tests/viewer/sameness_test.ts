import { Annotation, interrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { configure, instrument } from "@nodeartifact/tracing";
import assert from "node:assert/strict";
import { toAttributes } from "../../bench/traffic.ts";
import { agentRun } from "../support/agent_runs.ts";
import { assertAccessible, BROWSER_TEST } from "../support/browser.ts";
import { callTool } from "../support/mcp.ts";
import { jsonSpan, toRequest, traceId } from "../support/spans.ts";
import { openGraphView } from "./graph_page.ts";

const STATES = ["nodestep.state.before", "nodestep.state.after"];

/** A run whose states are the given ones in turn, each listed as shortened. */
function shortenedRun(trace: number, ...states: unknown[]) {
  const values = states.values();
  const truncated = {
    key: "nodestep.truncated",
    value: { arrayValue: { values: STATES.map((stringValue) => ({ stringValue })) } },
  };
  return agentRun(trace).map((span) => {
    const state = (span.attributes as { key: string }[]).find(({ key }) => STATES.includes(key));
    if (!state) return span;
    const others = span.attributes.filter((attribute) => attribute !== state);
    return {
      ...span,
      attributes: [
        ...others,
        ...toAttributes({ [state.key]: JSON.stringify(values.next().value) }),
        truncated,
      ],
    };
  });
}

Deno.test("nothing is called the same that is not known to be", BROWSER_TEST, async (t) => {
  await using view = await openGraphView({ permissions: ["clipboard-read", "clipboard-write"] });
  const { page, panel, server, visit } = view;
  const diff = (a: number, b: number) =>
    callTool(server.url, "diff", { a: traceId(a), b: traceId(b) });
  const orders = Array.from({ length: 106 }, (_, at) => ({ id: 1894 + at, paid: false }));

  await t.step("a step between shortened states", async () => {
    await view.show(1, shortenedRun(1, { orders }, { orders }), "?step=1");
    await panel.getByText("No change was found in what was recorded.").waitFor();
    assert.equal(await panel.locator(".tab-count").innerText(), "?");
    await view.show(
      2,
      shortenedRun(2, { orders }, { orders: orders.with(96, { id: 1990, paid: true }) }),
      "?step=1",
    );
    await view.atStep(1);
    assert.deepEqual(await panel.locator(".change-head code").allInnerTexts(), [
      "orders[-10].paid",
    ]);
    await assertAccessible(page);
  });

  await t.step("the indexes, counts and paths of a shortened state", async () => {
    await visit(`/traces/${traceId(2)}?step=1&view=state_after`);
    await panel.getByText("at least 106 items").waitFor();
    const marked = { orders: ["first", "…[1989 items left out]…", "wanted"] };
    await view.show(3, shortenedRun(3, marked, marked), "?step=1&view=state_after");
    await panel.getByText("1,991 items").waitFor();
    const row = panel.locator(".json-row", { hasText: "wanted" });
    await row.hover();
    await row.getByRole("button", { name: "Copy path" }).click();
    assert.equal(await page.evaluate("navigator.clipboard.readText()"), "orders[1990]");
  });

  await t.step(
    "the span page shows no false index, and gives the marker of a cut no role",
    async () => {
      const state = { orders: ["first", "…[1989 items left out]…", "wanted"] };
      const messages = [{ role: "user", content: "First question" }, "…[40 items left out]…", {
        role: "assistant",
        content: "Latest",
      }];
      const node = shortenedRun(6, state, state).find(({ name }) =>
        name === "nodestep.node think"
      )!;
      const call = jsonSpan(7, 1, {
        values: { "gen_ai.input.messages": JSON.stringify(messages) },
      });
      await server.send(toRequest([node, call]));
      await visit(`/traces/${traceId(6)}/spans/${node.spanId}`);
      const value = page.getByRole("group", { name: "State before" });
      await value.getByText("some items or texts are left out").waitFor();
      const row = value.locator(".json-row", { hasText: "wanted" });
      await row.hover();
      await row.getByRole("button", { name: "Copy path" }).click();
      assert.equal(await page.evaluate("navigator.clipboard.readText()"), "orders[1990]");

      await visit(`/traces/${traceId(7)}/spans/${call.spanId}`);
      assert.deepEqual(await page.locator(".messages .message-role").allInnerTexts(), [
        "User",
        "Left out",
        "Assistant",
      ]);
      assert.equal((await server.json(`/api/v1/traces/${traceId(7)}`)).trace.input, null);
    },
  );

  await t.step("two runs with shortened states", async () => {
    await visit(`/compare?a=${traceId(1)}&b=${traceId(1)}`);
    assert.match(await page.locator(".callout").innerText(), /may differ: 2 rows could not/);
    assert.equal(await page.locator('.compare-row[data-verdict="unknown"]').count(), 2);
    await assertAccessible(page);
    assert.match(await diff(1, 1), /Rows that may differ:.*step think +state may differ/s);
  });

  await t.step("two runs whose ids differ", async () => {
    for (const trace of [4, 5]) {
      const result = {
        ticket_id: `6f1c2b7e-58a4-4c1d-9d0e-3b2a1f0c9e8${trace}`,
        request_id: `r-${trace}`,
      };
      await server.send(
        toRequest(agentRun(trace, { turns: [[{ name: "create_ticket", result }]] })),
      );
    }
    await visit(`/compare?a=${traceId(4)}&b=${traceId(5)}&row=5`);
    assert.match(
      await page.locator(".callout").innerText(),
      /2 ids and times differ.*request_id\s+r-4 → r-5/s,
    );
    await assertAccessible(page);
    assert.match(await diff(4, 5), /row 5 request_id +r-4 → r-5/);
  });

  await t.step("a write beside a step that failed or paused", async () => {
    const tracerProvider = configure({ endpoint: server.url });
    for (const stop of [() => Promise.reject(new Error("No stock")), () => interrupt("Go on?")]) {
      const written = Promise.withResolvers<void>();
      const checkpointer = new class extends MemorySaver {
        override async putWrites(...args: Parameters<MemorySaver["putWrites"]>) {
          await super.putWrites(...args);
          if (args[1].some(([channel, value]) => channel === "total" && value === 1)) {
            written.resolve();
          }
        }
      }();
      const graph = new StateGraph(Annotation.Root({ total: Annotation<number> }))
        .addNode("add", () => ({ total: 1 }))
        .addNode("check", () => written.promise.then(stop))
        .addEdge(START, "add").addEdge(START, "check")
        .compile({ checkpointer });
      await instrument(graph, { tracerProvider }).invoke({ total: 0 }, {
        configurable: { thread_id: crypto.randomUUID() },
      }).catch(() => {});
      await tracerProvider.forceFlush();
      const [newest] = (await server.json("/api/v1/traces")).traces;
      await visit(`/traces/${newest.traceId}?step=1`);
      await panel.getByText("This update was not applied").waitFor();
      assert.deepEqual(await panel.locator(".step-views .tabs a").allInnerTexts(), [
        "Update",
        "State before",
        "State after",
      ]);
    }
    await tracerProvider.shutdown();
  });
});
