import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { type RunOptions, runsRequest } from "../support/experiments.ts";
import { startServer } from "../support/server.ts";
import { jsonSpan, toRequest, traceId } from "../support/spans.ts";

const ODD_NAME = '<b>__proto__ "x"*';

/** Twenty runs of 1 to 20 seconds, of which the four longest fail, and twenty twice as quick. */
const RUNS: RunOptions[] = Array.from({ length: 20 }, (_, at): RunOptions[] => [{
  id: 1 + at,
  experiment: "base",
  test: `test-${at}`,
  ms: 1000 * (at + 1),
  tokens: 990,
  error: at === 16 ? "HTTP 429" : at > 16 ? `No order A-${at}` : undefined,
  score: at < 15 ? 1 : 0,
}, {
  id: 101 + at,
  experiment: ODD_NAME,
  test: `test-${at}`,
  ms: 500 * (at + 1),
  tokens: 1990,
  model: at < 2 ? "home-made" : undefined,
  score: at === 3 ? 0.25 : 0.75,
}]).flat();

async function startWithRuns() {
  const server = await startServer();
  await server.send(runsRequest([...RUNS, { id: 50, experiment: "Base", model: "home-made" }]));
  await server.send(toRequest([jsonSpan(999, 1)]));
  return server;
}

Deno.test("an experiment counts its runs and its verdicts apart, and unknown cost is not zero", async () => {
  await using server = await startWithRuns();
  const { experiments: [odd, unpriced, base], total } = await server.json("/api/v1/experiments");
  assert.deepEqual([total, odd.name, unpriced.name, base.name], [3, ODD_NAME, "Base", "base"]);
  assert.deepEqual([base.runs, base.failures, base.medianMs, base.p95Ms], [20, 4, 10_500, 19_000]);
  assert.deepEqual(base.tokens, {
    total: 20_000,
    input: 19_800,
    output: 200,
    perRun: 1000,
    partialRuns: 0,
  });
  assert.deepEqual(base.evaluation, {
    count: 20,
    passed: 15,
    failed: 5,
    passRate: 0.75,
    score: 0.75,
    scorers: [{ name: "judge", score: 0.75, count: 20 }],
  });
  assert.deepEqual(
    base.errors.map(({ message, runs }: { message: string; runs: number }) => [message, runs]),
    [["No order *", 3], ["HTTP 429", 1]],
  );
  const { trace: { cost } } = await server.json(`/api/v1/traces/${traceId(120)}`);
  assert.deepEqual(odd.cost, {
    total: Number((18 * cost).toFixed(12)),
    perRun: Number((18 * cost / 20).toFixed(12)),
    partialRuns: 2,
  });
  assert.deepEqual([unpriced.cost, unpriced.evaluation], [{
    total: null,
    perRun: null,
    partialRuns: 1,
  }, null]);
  assert.equal((await server.json("/api/v1/experiments?offset=2")).experiments[0].name, "base");

  const missing = await fetch(`${server.url}/api/v1/experiments?a=none`);
  assert.deepEqual([missing.status, await missing.json()], [404, {
    message: 'There is no experiment "none".',
  }]);
});

Deno.test("the figures follow the store, and a run in progress has no duration yet", async () => {
  await using server = await startWithRuns();
  const base = async () => (await server.json("/api/v1/experiments?a=base")).experiments[0];
  assert.equal((await base()).runs, 20);
  await server.send(toRequest([jsonSpan(60, 1)], { experiment: "base" }), "/v1/traces/open");
  await (await fetch(`${server.url}/api/v1/traces/${traceId(20)}`, { method: "DELETE" })).body
    ?.cancel();
  const { runs, running, failures, medianMs } = await base();
  assert.deepEqual([runs, running, failures, medianMs], [20, 1, 3, 10_000]);
});

Deno.test(
  "two experiments stand side by side, and each figure links to its traces",
  BROWSER_TEST,
  async () => {
    await using server = await startWithRuns();
    // A note's score is not the experiment's, so it must not add a trace to a bar's list.
    await fetch(`${server.url}/api/v1/traces/${traceId(2)}/notes`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ score: 1 }),
    }).then((response) => response.json());
    assert.equal((await server.json("/api/v1/traces?q=score:1+is:run")).traces.length, 1);
    await using browser = await openBrowser(server.url);
    const { page } = browser;
    const cells = async (row: RegExp) =>
      (await page.getByRole("row", { name: row }).locator("td").allInnerTexts()).map((text) =>
        text.replace(/\s+/g, " ")
      );

    await browser.visit("/experiments");
    assert.deepEqual((await cells(/^base/)).slice(0, 4), [
      "20",
      "4 20%",
      "75% 15 passed · 5 failed",
      "0.75",
    ]);
    assert.equal((await cells(/^Base/))[8], "unknown");
    assert.match((await cells(/^<b>/))[8], /^≥ \$/);
    await assertAccessible(page);

    await page.getByLabel("Baseline").selectOption("base");
    await page.getByRole("button", { name: "Compare" }).click();
    await page.getByRole("heading", { name: `base and ${ODD_NAME}` }).waitFor();
    assert.deepEqual(await cells(/^Median/), ["10.50 s", "5.25 s", "−50% better"]);
    assert.equal((await cells(/^Pass rate/))[2], "+20 pts may be chance");
    assert.match((await cells(/^Cost/)).join("|"), /\|≥ \$.*\|not known$/);
    assert.equal((await cells(/^Tokens/))[2], "+100% worse");
    await page.getByText("1 broken and 5 fixed, of 20 cases in both").waitFor();
    assert.equal(
      await page.getByRole("link", { name: "Compare" }).first().getAttribute("href"),
      `/compare?a=${traceId(4)}&b=${traceId(104)}`,
    );
    await assertAccessible(page);

    const links = await page.locator('main a[href^="/?q="]').evaluateAll((links) =>
      links.map((link) => [link.getAttribute("href")!, link.textContent!])
    );
    assert.ok(links.length > 30);
    for (const [href, text] of links) {
      const { traces } = await server.json(`/api/v1/traces${href.slice(1)}`);
      assert.equal(traces.length, parseInt(text.split(": ").at(-1)!), `${text} at ${href}`);
    }

    await page.setViewportSize({ width: 420, height: 800 });
    for (const path of [page.url(), "/experiments", "/experiments?a=base"]) {
      await browser.visit(path);
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 420, path);
    }
    await assertAccessible(page);
    await page.getByRole("link", { name: /^Failed, 20.00 s/ }).click();
    await page.waitForURL(`**/traces/${traceId(20)}**`);
  },
);

Deno.test("a call refused with 429 costs nothing, and its run stays in the mean", async () => {
  await using server = await startServer();
  // The costly runs of "new" were each refused once. Without them it would look 70% cheaper.
  const runs = (experiment: string, from: number, count: number, fields: Partial<RunOptions>) =>
    Array.from({ length: count }, (_, at) => ({ id: from + at, experiment, ...fields }));
  await server.send(runsRequest([
    ...runs("old", 100, 20, { tokens: 9960 }),
    ...runs("new", 200, 10, { tokens: 2960 }),
    ...runs("new", 300, 10, { tokens: 66_960, refused: true }),
    ...runs("few", 400, 2, { tokens: 2960 }),
  ]));
  const { experiments: [old, dear], changes } = await server.json(
    "/api/v1/experiments?a=old&b=new",
  );
  assert.equal((dear.cost.perRun / old.cost.perRun).toFixed(6), "3.500000");
  assert.deepEqual([dear.cost.partialRuns, changes.cost], [0, "worse"]);
  assert.match(
    await (await fetch(`${server.url}/experiments?a=old&b=new`)).text(),
    /\+250%<[^>]+>worse/,
  );
  assert.equal((await server.json("/api/v1/experiments?a=old&b=few")).changes.cost, "unclear");
});

/** Runs of 3 s and 220 tokens, in two traces each. One more fails after two pauses, and one waits. */
function approvals(count: number): RunOptions[] {
  const sketches: Omit<RunOptions, "id" | "experiment">[] = [
    ...Array.from({ length: count }, (_, at) => [
      { thread: `t${at % 7}`, pauses: true },
      { thread: `t${at % 7}`, resumes: true, ms: 2000 },
    ]).flat(),
    { thread: "twice", pauses: true },
    { thread: "twice", pauses: true, resumes: true },
    { thread: "twice", resumes: true, ms: 7000, error: "Declined" },
    { thread: "waits", pauses: true },
  ];
  return sketches.map((sketch, at) => ({ ...sketch, id: at + 1, experiment: "approve" }));
}

Deno.test(
  "a pause and its resume are one run, in every figure and list",
  BROWSER_TEST,
  async () => {
    await using server = await startServer();
    await server.send(runsRequest(approvals(120)));
    const { experiments: [found] } = await server.json("/api/v1/experiments?a=approve");
    const { runs, resumed, paused, failures, medianMs, tokens, latestRuns } = found;
    assert.deepEqual([runs, resumed, paused, failures, medianMs], [122, 121, 1, 1, 3000]);
    assert.equal(Math.round(tokens.perRun * 121), 120 * 220 + 330);
    const { input, status, durationMs, pauses } = latestRuns[1];
    assert.deepEqual([input, status, durationMs], ["Question 241", "failed", 9000]);
    assert.deepEqual(pauses, [traceId(241), traceId(242)]);

    await using browser = await openBrowser(server.url);
    const { page } = browser;
    await browser.visit("/experiments?a=approve");
    const links = await page.locator('main a[href*="?runs="]').evaluateAll((links) =>
      links.map((link) => [link.getAttribute("href")!, link.textContent!])
    );
    assert.equal(links.length, 7);
    for (const [href, text] of links) {
      const { total } = await server.json(`/api/v1${href}`);
      assert.equal(total, parseInt(text.split(": ").at(-1)!), `${text} at ${href}`);
    }
    await page.getByRole("group", { name: "Duration in" }).getByRole("link").first().click();
    await page.getByRole("heading", { name: "120 runs" }).waitFor();
    assert.equal(await page.getByRole("cell", { name: "3.00 s" }).count(), 100);
    await assertAccessible(page);
    await page.getByRole("link", { name: "Older runs" }).click();
    await page.getByRole("link", { name: "Question 1", exact: true }).waitFor();
    assert.equal(await page.getByRole("cell", { name: "3.00 s" }).count(), 20);

    for (const bad of ["measure=size&from=1&to=2", "measure=cost&from=1", "cursor=x"]) {
      const response = await fetch(`${server.url}/api/v1/experiments?runs=approve&${bad}`);
      assert.match(
        `${response.status} ${(await response.json()).message}`,
        /^400 .*(measure|cursor)/,
      );
    }
  },
);

Deno.test("without experiments the page says how to name one", async () => {
  await using server = await startServer();
  assert.deepEqual(await server.json("/api/v1/experiments"), { experiments: [], total: 0 });
  assert.match(await (await fetch(`${server.url}/experiments`)).text(), /TRACE_EXPERIMENT=/);
});
