import assert from "node:assert/strict";
import { toAttributes } from "../../bench/traffic.ts";
import { assertAccessible, BROWSER_TEST } from "../support/browser.ts";
import { readSample, SAMPLES } from "../support/samples.ts";
import { jsonSpan, spanId, traceId } from "../support/spans.ts";
import { nodeSpan, runSpan } from "../support/graph_runs.ts";
import { openGraphView } from "./graph_page.ts";

interface Expected {
  steps: string[];
  stepStatuses: string[];
  failedTools: string[][];
  currentNode: string | null;
}

const EXPECTED: Record<string, Record<string, Expected>> = JSON.parse(
  Deno.readTextFileSync(new URL("nodestep/expected.json", SAMPLES)),
);

Deno.test("the graph view of the sample runs", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, panel, server } = view;
  for (const file of Object.keys(EXPECTED)) await server.sendSample(`nodestep/${file}`);
  const open = async (file: string, query = "") => {
    await view.visit(`/traces/${Object.keys(EXPECTED[`${file}.jsonl`])[0]}${query}`);
    await view.drawn();
  };

  await t.step("shows every step, status, failed tool and current node", async () => {
    for (const [id, expected] of Object.values(EXPECTED).flatMap(Object.entries<Expected>)) {
      await view.visit(`/traces/${id}`);
      await view.drawn();
      const rows = await page.locator(".step").evaluateAll((steps) =>
        steps.map((step) => {
          const text = (selector: string) => step.querySelector(selector)?.textContent;
          const word = text(".status") ?? "Completed";
          return {
            name: text(".step-name"),
            status: word === "Tool error" ? "completed" : word.toLowerCase(),
            tools: text('[data-status="failed"] ~ .truncate')?.split(", ") ?? [],
          };
        })
      );
      assert.deepEqual({
        steps: rows.map(({ name }) => name),
        stepStatuses: rows.map(({ status }) => status),
        failedTools: rows.map(({ tools }) => tools),
        currentNode: (await view.ids(".node[data-running]"))[0] ?? null,
      }, {
        steps: expected.steps,
        stepStatuses: expected.stepStatuses,
        failedTools: expected.failedTools,
        currentNode: expected.currentNode,
      }, id);
    }
  });

  await t.step(
    "names a step's only tool call with its arguments, and shows its bare result",
    async () => {
      await open("order", "?step=2");
      assert.match(
        await page.textContent(".step[aria-current] .step-remark"),
        /\w\(order_id: "A-1001"\)/,
      );
      assert.match(await panel.locator(".call-result").textContent(), /^→ (?!\{"result")/);
    },
  );

  await t.step("opens on what the last step changed, beside its other values", async () => {
    await open("order");
    const changes = await panel.locator(".change-head").allTextContents();
    assert.deepEqual(changes, ["+messages[3] added", "~final_text changed"]);
    await panel.getByRole("link", { name: "Update" }).click();
    await panel.getByRole("group", { name: "Update" }).getByText("final_text").waitFor();
    assert.match(page.url(), /view=update/);
    await panel.getByRole("link", { name: "State before" }).click();
    await panel.getByText("3 items").waitFor();
    await open("order", "?step=3&view=state_after");
    assert.equal(await panel.locator(".step-views .message").count(), 4);
  });

  await t.step("opens a model call to its messages and a tool call to its values", async () => {
    await open("order", "?step=1");
    await panel.locator(".call > summary", { hasText: "120 in 18 out" }).click();
    await panel.locator(".call .message", { hasText: "Where is order A-1001?" }).waitFor();
    await assertAccessible(page);
    await view.button("Next").click();
    await panel.locator(".call > summary", { hasText: 'get_order_status(order_id: "A-1001")' })
      .click();
    await panel.getByRole("group", { name: "Result" }).getByText("shipped").waitFor();
  });

  await t.step("shows a pause's payload, an error, a stop and a failed tool", async () => {
    const cases = [
      ["approval", "", /Paused for an answer.*refund_order.*A-1002/],
      ["failed", "", /Failed in refund_order.*ValueError: no order A-9999/],
      ["stopped", "", /Stopped\./],
      ["tool-error", "?step=2", /Tool error in check_stock.*stock service did not answer/],
    ] as const;
    for (const [file, query, notice] of cases) {
      await open(file, query);
      assert.match((await panel.locator(".callout").textContent())!, notice);
      assert.equal(await page.locator(".node-sign").count(), 1);
      await assertAccessible(page);
    }
  });

  await t.step("asks the questions of parallel pauses in words, and marks both nodes", async () => {
    const payloads = ["Sign it?", { amount: 900, question: "Pay it?" }];
    const events = payloads.map((payload, at) => ({
      name: "nodestep.interrupt",
      attributes: toAttributes({
        "nodestep.interrupt.key": `key-${at}`,
        "nodestep.interrupt.payload": JSON.stringify(payload),
      }),
    }));
    await view.show(3, [
      ...events.map((event, at) => ({
        ...nodeSpan(3, at + 1, { values: { "nodestep.step": 0 } }),
        events: [event],
      })),
      { ...runSpan(3, { "nodestep.status": "paused" }), events },
    ]);
    assert.equal(
      await page.locator(".outcome-text").textContent(),
      '(1) Sign it? [key-0] (2) Pay it? {"amount": 900} [key-1]',
    );
    await view.drawn();
    assert.deepEqual(await view.ids('.node[data-status="paused"]'), ["act", "think"]);
  });

  await t.step("names a method's run, and shows its code and output unescaped", async () => {
    const method = (name: string) => ({
      name: `method.${name}`,
      values: { "openinference.span.kind": "AGENT", "agent.name": "Desk" },
    });
    await view.show(4, [
      jsonSpan(4, 1, method("handle")),
      jsonSpan(4, 2, { parent: 1, ...method("compute") }),
      jsonSpan(4, 4, { parent: 1, ...method("reply") }),
      jsonSpan(4, 3, {
        parent: 2,
        name: "code_execution",
        values: {
          "openinference.span.kind": "TOOL",
          "input.value": { code: 'due = "7"\nprint(due)' },
          "output.value": { stdout: "7\n", stderr: "" },
        },
      }),
    ], "?step=1");
    assert.deepEqual(await panel.locator(".child-run b, .call code").allTextContents(), [
      "compute",
      'code_execution(due = "7" print(due))',
      "→ 7",
    ]);
  });

  await t.step("shows a failure of the run that is on no step", async () => {
    const status = { code: 2, message: "RouteError: no node named x" };
    await view.show(1, [nodeSpan(1, 1), {
      ...runSpan(1, { "nodestep.status": "failed" }),
      status,
    }]);
    assert.match(
      (await panel.locator(".callout").textContent())!,
      /The run failed.*no node named x/,
    );
  });

  await t.step("groups parallel steps and tells their changes apart", async () => {
    await open("fan-out", "?step=3");
    assert.equal(await page.locator(".is-parallel").count(), 3);
    assert.equal(await page.locator(".step-group").textContent(), "3 in parallel");
    await panel.getByText("Includes the work of 2 other steps").waitFor();
    const foreign = panel.locator(".change", { hasText: "not in this step's update" });
    assert.deepEqual(await foreign.locator("code").allTextContents(), ["city"]);
    await assertAccessible(page);
  });

  await t.step("opens a sub-agent's run from its step, and leads back", async () => {
    await open("subagent", "?step=2");
    await panel.getByRole("link", { name: /researcher.*Open run/ }).click();
    await page.getByRole("heading", { name: "researcher", exact: true }).waitFor();
    await view.drawn();
    await view.button("First").click();
    await view.atStep(1);
    assert.match(page.url(), /\?run=[0-9a-f]{16}&step=1$/);
    await panel.getByRole("link", { name: "State before" }).click();
    await panel.getByText("What is the return window for lamps?").waitFor();
    await assertAccessible(page);
    await page.getByRole("link", { name: "agent, step 2" }).click();
    await page.waitForURL(/\/traces\/\w+\?step=2$/);
  });

  await t.step("opens other traces on the timeline, with an inferred graph to replay", async () => {
    await server.sendSample("sdk/vercel-ai7.pb");
    const [{ traceId: id }] = readSample("sdk/vercel-ai7.pb");
    await view.visit(`/traces/${id}`);
    const rows = page.getByRole("treeitem");
    assert.match(await rows.last().getAttribute("href"), new RegExp(`^/traces/${id}/spans/`));
    await rows.last().click();
    await page.waitForURL(new RegExp(`/traces/${id}/timeline\\?span=`));
    await page.goBack();
    await page.waitForURL(new RegExp(`/traces/${id}/timeline$`));
    await page.getByRole("link", { name: /^Graph/ }).click();
    await view.drawn();
    await page.getByText("Inferred from the spans").waitFor();
    await page.locator(".diagram").getByRole("button", { name: /get_order_status/ }).click();
    await view.atStep(2);
    await page.reload();
    await panel.getByRole("link", { name: "Input" }).click();
    await panel.getByRole("group", { name: "Input" }).getByText("A-1001").waitFor();
    await assertAccessible(page);

    await view.show(2, [jsonSpan(2, 1)], "?graph");
    await page.getByRole("tree", { name: "Spans" }).waitFor();
  });

  await t.step("answers 404 for an unknown trace, run, step or call", async () => {
    const known = `/traces/${traceId(1)}`;
    const paths = [`/traces/${traceId(9)}`, `/traces/${traceId(9)}/live`, `${known}?run=nope`];
    for (const path of [...paths, `${known}/steps/${spanId(9)}`, `${known}/calls/${spanId(9)}`]) {
      const response = await fetch(server.url + path);
      await response.body?.cancel();
      assert.equal(response.status, 404, path);
    }
  });

  await t.step("fits a narrow screen", async () => {
    await page.setViewportSize({ width: 420, height: 800 });
    await open("approval");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
    await assertAccessible(page);
  });
});
