import { Command } from "@langchain/langgraph";
import { configure, instrument } from "nodeartifact";
import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { approvalAgent, DECISIONS, reviewGraph, says, threadConfig } from "../support/outcomes.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, toRequest, traceId } from "../support/spans.ts";
import {
  assertFitsAPhone,
  becomes,
  figures,
  MARKUP,
  modelCall,
  run,
  texts,
} from "./page_support.ts";

const inThread = (thread: string) => ({ "nodestep.thread_id": thread });

Deno.test("the thread page", BROWSER_TEST, async (t) => {
  await using server = await startServer();
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;
  const said = () => texts(page, ".turn-question, .turn-tools li, .turn-answer, .outcome-text");

  await t.step("reads a pause, its answer and the rest as one conversation", async () => {
    await server.sendSample("nodestep/approval.jsonl");
    await visit("/threads/refund-7");
    const call = 'refund_order(order_id: "A-1002", amount: 80)';
    assert.deepEqual((await said()).map((text) => text.replace("80.0)", "80)")), [
      "Refund order A-1002, it arrived broken.",
      `Approve ${call}`,
      "Resumed with true",
      call,
      "I refunded 80.00 for order A-1002.",
    ]);
    const { Runs, Pauses, Tokens } = await figures(page, ".thread-header");
    assert.deepEqual([Runs, Pauses, Tokens], ["2", "1", "330 in 36 out"]);
    await assertAccessible(page);
    await assertFitsAPhone(page);
  });

  await t.step("sets each of several answers beside its question", async () => {
    const tracerProvider = configure({ endpoint: server.url });
    const [graph, agent] = [reviewGraph(), approvalAgent()].map((one) =>
      instrument(one, { tracerProvider })
    );
    const [review, bank] = ["review", "bank"].map(threadConfig);
    const { __interrupt__: asked } = await graph.invoke({ legalSaid: "" }, review);
    const { id } = asked.find(({ value }) => value === "Is the contract sound?");
    await graph.invoke(new Command({ resume: { [id]: "yes" } }), review);
    await agent.invoke(says("Pay both"), bank);
    await agent.invoke(new Command({ resume: DECISIONS }), bank);
    await tracerProvider.shutdown();

    await visit("/threads/review");
    assert.deepEqual(await texts(page, ".turn-exchanges li"), ["Is the contract sound? → yes"]);
    assert.equal((await texts(page, ".outcome-text"))[1], "Is there a budget?");
    await visit("/threads/bank");
    assert.deepEqual(await texts(page, ".turn-exchanges li"), [
      'Approve transfer(to: "Bob", amount: 500) → approve',
      'Approve transfer(to: "Eve", amount: 9000) → reject (message: Too much)',
    ]);
    await assertAccessible(page);
    await assertFitsAPhone(page);
    await page.getByRole("link", { name: "Run 1", exact: true }).click();
    await page.locator(".notice-pause").getByText('Approve transfer(to: "Eve"').waitFor();
  });

  await t.step("links an edit on its branch with the run that it replaces", async () => {
    await server.sendSample("nodestep/edited.jsonl");
    await visit("/threads/th-c04e");
    assert.deepEqual(await texts(page, ".turn-head > span"), [
      "replaced by run 3",
      "edit-1",
      "edit of run 2",
    ]);
    assert.equal((await figures(page, ".thread-header")).Branches, "2");
    await page.getByRole("link", { name: "run 2", exact: true }).click();
    assert.deepEqual(await texts(page, ":target .turn-question"), ["Show sales by store."]);
    await assertAccessible(page);
  });

  await t.step("gains runs as they arrive, and says when its cost becomes partial", async () => {
    const turn = (trace: number, model: string) =>
      toRequest([
        run(trace, `Question ${trace}`, {
          ...inThread("grows"),
          "nodestep.state.after": { final_text: `**Answer** ${trace}` },
        }),
        jsonSpan(trace, 2, {
          parent: 1,
          start: trace * 10,
          values: modelCall(model, 1_000_000, 0),
        }),
      ]);
    await server.send(turn(1, "gpt-4o-mini"));
    await visit("/threads/grows");
    assert.equal((await figures(page, ".thread-header")).Cost, "$0.15");
    await server.send(turn(2, "house-model"));
    await becomes(said, ["Question 1", "Answer 1", "Question 2", "Answer 2"]);
    assert.equal((await figures(page, ".thread-header")).Cost, "≥ $0.15 partial");
  });

  await t.step("opens from the list, whatever its id is", async () => {
    for (const [at, thread] of ["a/b?c#d%20 é", "..", "live", MARKUP].entries()) {
      await server.send(toRequest([run(10 + at, "Hello", inThread(thread))]));
      await visit("/");
      await page.locator(`#trace-${traceId(10 + at)} .trace-thread a`).click();
      await becomes(() => texts(page, "h1"), [`Thread ${thread}`]);
    }
  });

  await t.step("pages a long thread, with the totals of all of it", async () => {
    const ends = async () => {
      const runs = await texts(page, ".turn h2");
      return [runs[0], runs.at(-1)];
    };
    await server.send(
      toRequest(Array.from({ length: 120 }, (_, at) => run(101 + at, "Next", inThread("long")))),
    );
    await visit("/threads/long");
    assert.deepEqual(await ends(), ["Run 71", "Run 120"]);
    assert.equal((await figures(page, ".thread-header")).Runs, "120");
    await page.getByText("Earlier runs (70)").click();
    await becomes(ends, ["Run 21", "Run 70"]);

    await visit(`/traces/${traceId(103)}/timeline`);
    await page.getByRole("link", { name: "long" }).click();
    await becomes(() => texts(page, ":target h2"), ["Run 3"]);
  });
});
