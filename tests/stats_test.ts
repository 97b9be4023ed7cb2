import assert from "node:assert/strict";
import { helpDeskTraffic, STALE_SOURCE } from "../scripts/help_desk_traffic.ts";
import { findStats } from "../server/stats/stats.ts";
import { callTool } from "./support/mcp.ts";
import { runCli } from "./support/process.ts";
import { startServer } from "./support/server.ts";
import { jsonSpan, toRequest, traceId } from "./support/spans.ts";

const DAY = 86_400_000;
const chat = (model, input, more = {}) => ({
  "gen_ai.operation.name": "chat",
  ...model && { "gen_ai.request.model": model },
  ...input && { "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": 1 },
  ...more,
});
const tool = (name) => ({ "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name });

function withApi(server) {
  const get = (path, params) => server.json(`/api/v1/${path}?${new URLSearchParams(params)}`);
  const list = async (q, more = {}) => {
    const traces = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await get("traces", { q, limit: 1000, cursor, ...more });
      traces.push(...page.traces);
      cursor = page.cursor;
    }
    return traces;
  };
  return Object.assign(server, { get, list });
}

function assertNear(actual, expected, message) {
  assert.ok(Math.abs(actual - expected) <= expected * 0.0101, `${message}: ${actual}, ${expected}`);
}

function assertTimes({ p50Ms, p95Ms }, durations, message) {
  const rising = durations.toSorted((a, b) => a - b);
  const middle = (rising.length - 1) / 2;
  assertNear(p50Ms, (rising[Math.floor(middle)] + rising[Math.ceil(middle)]) / 2, message);
  assertNear(p95Ms, rising[Math.ceil(rising.length * 0.95) - 1], message);
}

const sum = (items, read) => items.reduce((total, item) => total + (read(item) ?? 0), 0);

/** Checks figures against the rows that their own search lists. */
function assertCounts(figures, traces) {
  const { q } = figures;
  assert.equal(figures.count, traces.length, q);
  assert.equal(figures.errors, traces.filter(({ status }) => status === "failed").length, q);
  assert.equal(figures.inputTokens ?? 0, sum(traces, (trace) => trace.inputTokens), q);
  assert.ok(Math.abs((figures.cost ?? 0) - sum(traces, (trace) => trace.cost)) < 1e-9, q);
  if (traces.length > 0) assertTimes(figures, traces.map(({ durationMs }) => durationMs), q);
  const votes = traces.flatMap(({ scores }) => scores.thumbs ?? []);
  assert.equal(figures.scores.thumbs?.count ?? 0, votes.length, q);
  if (votes.length > 0) {
    assertNear(figures.scores.thumbs.mean, sum(votes, Number) / votes.length, q);
  }
}

Deno.test("two weeks of a help desk", async (t) => {
  await using server = withApi(await startServer());
  const now = Date.now();
  const { requests, votes } = helpDeskTraffic(now);
  for (const request of requests) await server.send(request);
  await server.send(votes, "/v1/scores");
  await server.store.indexer.checkpoint();
  const spans = requests.flatMap(({ resourceSpans }) => resourceSpans[0].scopeSpans[0].spans);
  const millis = (span) =>
    Number(BigInt(span.endTimeUnixNano) - BigInt(span.startTimeUnixNano)) / 1e6;

  await t.step("each bar, group and cause counts just the runs that its search lists", async () => {
    const stats = await server.get("stats", { period: "7d", by: "meta.release" });
    assert.deepEqual(stats.caveats, []);
    assert.equal(sum(stats.series, ({ count }) => count), stats.total.count);
    for (const figures of [stats.total, stats.previous, ...stats.series, ...stats.groups]) {
      assertCounts(figures, await server.list(figures.q));
    }
    for (const { q, count } of stats.causes) assert.equal((await server.list(q)).length, count);
    for (const { errorsQ, errors } of stats.groups) {
      assert.equal((await server.list(errorsQ)).length, errors);
    }
  });

  await t.step("calls are counted as they were sent", async () => {
    for (
      const [by, prefix] of [["tool", "execute_tool"], ["model", "chat"], ["node", "nodestep.node"]]
    ) {
      const { groups, counts } = await server.get("stats", { by });
      assert.equal(counts, "calls");
      const sent = Map.groupBy(spans.filter(({ name }) => name.startsWith(prefix)), (s) => s.name);
      assert.equal(groups.length, sent.size);
      for (const group of groups) {
        const own = sent.get(`${prefix} ${group.key}`);
        const failed = own.filter(({ status }) => status.code === 2);
        assert.deepEqual([group.count, group.errors], [own.length, failed.length]);
        assert.equal(group.totalMs, sum(own, millis));
        assertTimes(group, own.map(millis), group.key);
        const idsOf = (items) => new Set(items.map(({ traceId }) => traceId));
        assert.deepEqual(idsOf(await server.list(group.q)), idsOf(own));
        assert.deepEqual(idsOf(await server.list(group.errorsQ)), idsOf(failed));
        assert.equal(group.runs, idsOf(own).size);
      }
      if (by === "tool") continue;
      const { total } = await server.get("stats", {});
      assert.equal(sum(groups, ({ inputTokens }) => inputTokens), total.inputTokens);
      assert.ok(Math.abs(sum(groups, ({ cost }) => cost) - total.cost) < 1e-9);
    }
  });

  await t.step("the pages' rollups give what their rows give", async () => {
    // Over ten years a bar is so wide that whole catalog pages fit in it, so their rollups are used.
    // The extra filter of the second search makes the server read each row instead.
    const times = `after:${new Date(now - 3650 * DAY).toISOString()}`;
    for (const by of ["tool", "node", "user", "tag", "service", "score"]) {
      const [rolled, read] = await Promise.all(
        [times, `${times} -service:none`].map((q) => server.get("stats", { q, by })),
      );
      const withoutTimes = (stats) =>
        JSON.stringify(
          stats,
          (key, value) => /^(q|errorsQ|p\d\dMs)$/.test(key) ? undefined : value,
        );
      assert.equal(withoutTimes(rolled), withoutTimes(read), by);
      rolled.groups.forEach((group, at) => assertNear(group.p95Ms, read.groups[at].p95Ms, by));
    }
  });

  await t.step("the regression shows as a slower tool and a new error", async () => {
    const { groups: [slowest], causes } = await server.get("stats", {
      period: "7d",
      by: "tool",
      sort: "p95",
    });
    assert.equal(slowest.key, "track_parcel");
    assert.ok(slowest.p95Ms > 5 * slowest.previous.p95Ms);
    assert.deepEqual(causes.map(({ isNew }) => isNew), [true, false, false]);
    assert.equal(causes[0].cause, "The carrier did not answer for parcel * within * ms");
  });

  await t.step("the runs that were voted down have the stale source in common", async () => {
    const common = await server.get("stats/common", { q: "score.thumbs:0", period: "7d" });
    const [{ findings: [first], pair, matching, others, q, othersQ }] = common.agents;
    assert.deepEqual([first.dimension, first.value], ["source", STALE_SOURCE]);
    const [bad, good] = [await server.list(first.q), await server.list(first.othersQ)];
    assert.deepEqual([bad.length, good.length], [first.matching, first.others]);
    assert.deepEqual([(await server.list(q)).length, (await server.list(othersQ)).length], [
      matching,
      others,
    ]);
    assert.ok(bad.some(({ traceId }) => traceId === pair.matching));
    const [other] = await server.list(`${pair.other} -source:${STALE_SOURCE} -score.thumbs:0`);
    assert.match(other.input, /return|money back/);
  });

  await t.step(
    "failed runs' errors are symptoms, and a search inside spans works too",
    async () => {
      const [failed] =
        (await server.get("stats/common", { q: "status:failed", period: "7d" })).agents;
      assert.ok(failed.findings.slice(0, 2).some(({ value }) => value === "track_parcel"));
      assert.ok(failed.findings.every(({ dimension }) => !/error|failed/.test(dimension)));
      assert.ok(failed.symptoms.some(({ value }) => value.startsWith("The carrier")));
      const [sorry] = (await server.get("stats/common", { q: 'text:"within 14 days"' })).agents;
      assert.equal(sorry.findings[0].value, STALE_SOURCE);
      assert.equal(sorry.matching, (await server.list('text:"within 14 days"')).length);
    },
  );

  await t.step("nothing stands out among runs that were picked at random", async () => {
    for (const q of ["tag:mobile", "a7", "score.thumbs:0 before:3d"]) {
      assert.deepEqual((await server.get("stats/common", { q })).agents[0].findings, [], q);
    }
  });

  await t.step("the map counts each edge, and what enters a node leaves it or fails", async () => {
    const { graph, graphs } = await server.get("stats/map", { period: "7d" });
    assert.deepEqual(graphs, [{ name: "help_desk", runs: graph.runs }]);
    assert.equal(graph.edges.length, 8);
    const flow = (side, name) => sum(graph.edges, (edge) => edge[side] === name ? edge.count : 0);
    assert.equal(flow("from", "START"), graph.runs);
    for (const { name, count, errors, runs, q } of graph.nodes) {
      assert.deepEqual([flow("to", name), flow("from", name)], [count, count - errors], name);
      assert.equal((await server.list(q)).length, runs);
    }
    for (const { runs, q } of graph.edges) {
      assert.equal((await server.list(q)).length, runs);
    }
  });

  await t.step("each value that is offered finds as many runs as it says", async () => {
    for (
      const filter of [
        "status",
        "agent",
        "user",
        "tag",
        "edge",
        "source",
        "prompt",
        "meta",
        "meta.plan",
        "score",
        "score.thumbs",
        "error",
      ]
    ) {
      const { values } = await server.get("stats/values", { of: filter, q: "after:4d", limit: 3 });
      assert.ok(values.length > 0, filter);
      for (const { term, runs } of values) {
        assert.equal((await server.list(`after:4d ${term}`)).length, runs, term);
      }
    }
    const { values } = await server.get("stats/values", { of: "tool", part: "PARCEL" });
    assert.deepEqual(values.map(({ value }) => value), ["track_parcel"]);
  });

  await t.step("the list sorts the whole store, page after page", async () => {
    const all = await server.list("");
    const amounts = {
      duration: (trace) => trace.durationMs,
      cost: (trace) => trace.cost ?? -1,
      tokens: (trace) => trace.inputTokens === null ? -1 : trace.inputTokens + trace.outputTokens,
    };
    for (const [sort, amount] of Object.entries(amounts)) {
      assert.deepEqual(
        (await server.list("", { sort, limit: 250 })).map(({ traceId }) => traceId),
        all.toSorted((a, b) => amount(b) - amount(a)).map(({ traceId }) => traceId),
      );
    }
    assert.match(all.find(({ status }) => status === "completed").answer, /^[A-Z].+\.$/);
  });

  await t.step("each thread with a matching run is listed once, with all its runs", async () => {
    const listed = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await server.get("threads", { q: "after:3d tag:web", limit: 40, cursor });
      listed.push(...page.threads);
      cursor = page.cursor;
    }
    const wanted = new Set((await server.list("after:3d tag:web")).map(({ thread }) => thread));
    assert.deepEqual(listed.map(({ thread }) => thread), [...wanted]);
    const runs = Map.groupBy(await server.list(""), ({ thread }) => thread);
    for (const row of listed) assert.equal(row.runs, runs.get(row.thread).length);
  });

  await t.step(
    "a search inside spans that runs out of time says so, and links to what it counted",
    async () => {
      const { total, previous, caveats } = await findStats(server.store, {
        q: "text:order",
        period: "7d",
        limit: 1,
        budgetMs: 0,
      });
      assert.match(caveats[0], /only the runs since/);
      assert.equal(previous, null);
      assertCounts(total, await server.list(total.q));
    },
  );

  await t.step("the command line and MCP give the API's answers", async () => {
    const args = ["stats", "-tag:web", "--by=tool", "--sort=p95", "--json", "--server", server.url];
    assert.deepEqual(
      JSON.parse((await runCli(args)).stdout),
      await server.get("stats", { q: "-tag:web", by: "tool", sort: "p95" }),
    );
    const stats = await callTool(server.url, "stats", { period: "7d", by: "tool" });
    assert.match(stats, /^track_parcel .* s \(×[\d.]+\)/m);
    assert.match(stats, /new .* The carrier/);
    assert.match(
      await callTool(server.url, "common", { query: "score.thumbs:0" }),
      /^1\. \d+ of \d+ retrieved refund-policy-2024\.md, against \d+ of [\d,]+ \(p < /m,
    );
    assert.match(
      await callTool(server.url, "common", { query: "tag:mobile" }),
      /Nothing stands out/,
    );
  });

  await t.step("deleted runs leave the figures", async () => {
    const before = await server.get("stats", { period: "3650d", by: "tool" });
    const failed = await server.list("status:failed");
    await server.store.deleteTraces(failed.map(({ traceId }) => traceId));
    const { total, causes } = await server.get("stats", { period: "3650d", by: "tool" });
    assert.deepEqual([total.count, total.errors, causes], [
      before.total.count - failed.length,
      0,
      [],
    ]);
  });
});

Deno.test("figures that are unknown or truncated are marked, and never shown as exact", async () => {
  await using server = withApi(await startServer());
  const many = Array.from(
    { length: 600 },
    (_, at) => jsonSpan(1, at + 2, { parent: 1, values: tool(`t${at}`) }),
  );
  await server.send(toRequest([
    jsonSpan(1, 1),
    ...many,
    jsonSpan(2, 1, { values: chat("gpt-5-mini", 10) }),
    jsonSpan(3, 1, { values: chat("gpt-5-mini", 0) }),
    jsonSpan(4, 1, { values: chat(null, 5) }),
  ]));
  await server.store.indexer.checkpoint();
  const tools = await server.get("stats", { by: "tool", period: "3650d" });
  assert.equal(sum(tools.groups, ({ count }) => count), 600);
  assert.match(tools.caveats[0], /by tool are lower bounds: for 1 run/);

  const { groups: [named, unnamed], caveats } = await server.get("stats", { by: "model" });
  assert.deepEqual(caveats, []);
  assert.deepEqual([named.count, named.inputTokens, named.tokensPartial, named.costPartial], [
    2,
    10,
    true,
    true,
  ]);
  assert.deepEqual([unnamed.key, unnamed.cost, unnamed.costPartial], [null, null, true]);
  assert.deepEqual((await server.list(unnamed.q)).map(({ traceId }) => traceId), [traceId(4)]);
});

Deno.test("any key and any value has a term that finds it", async () => {
  await using server = withApi(await startServer());
  const values = ["", " ", "a b", 'say "hi"', "*", "=x", ">5", "1.10", 1.1, true, "“x”", "A", "a"];
  const key = 'the "odd": key';
  await server.send(
    toRequest(
      values.map((value, at) =>
        jsonSpan(at + 1, 1, { values: { metadata: { [key]: value, n: at } } })
      ),
    ),
  );
  await server.send(toRequest([jsonSpan(99, 1)]));
  const { groups } = await server.get("stats", { by: `meta.${key}` });
  assert.equal(groups.length, values.length + 1);
  for (const { q } of groups) assert.equal((await server.list(q)).length, 1, q);
  assert.equal((await server.list("meta.n>=10")).length, 3);
  assert.equal((await server.list("meta.n:2..4")).length, 3);
  assert.equal((await server.list("meta.constructor:*")).length, 0);
});

Deno.test("attr. finds a value of any type on a span, an event or a resource", async () => {
  await using server = withApi(await startServer());
  const long = `Start ${"of a long value ".repeat(40)}needle`;
  const event = {
    name: "retry",
    timeUnixNano: "1",
    attributes: [{ key: "try", value: { intValue: 3 } }],
  };
  const list = { key: "labels", value: { arrayValue: { values: [{ stringValue: "urgent" }] } } };
  await server.send(toRequest([
    jsonSpan(1, 1, { values: { "http.route": "/chat", "http.status": 503, cached: true } }),
    jsonSpan(2, 1, { values: { other: "/chat", "http.status": 200, body: long }, events: [event] }),
    jsonSpan(3, 1, { attributes: [list] }),
  ]));
  await server.send(toRequest([jsonSpan(4, 1)], { "service.version": "2.4.0-beta" }));
  await server.store.flush();
  const found = async (q) =>
    (await server.list(q)).map(({ traceId }) => parseInt(traceId, 16)).sort();
  for (
    const [q, traces] of Object.entries({
      "attr.http.route:/CHAT": [1],
      "attr.http.route:chat": [],
      "-attr.http.route:/chat": [2, 3, 4],
      "attr.http.status>=500": [1],
      "attr.http.status:2*": [2],
      "attr.http.status:*": [1, 2],
      "attr.cached:true": [1],
      "attr.body:*needle": [2],
      "attr.try:3": [2],
      "attr.labels:urgent": [3],
      "attr.service.version:2.4.0-beta": [4],
    })
  ) assert.deepEqual(await found(q), traces, q);
});

Deno.test("an empty store has empty figures, and a bad question is refused with its cause", async () => {
  await using server = withApi(await startServer());
  assert.deepEqual((await server.get("stats", {})).groups, []);
  assert.equal((await server.get("stats/map", {})).graph, null);
  assert.deepEqual((await server.get("stats/common", { q: "status:failed" })).agents, []);
  for (
    const q of ["after:2999-01-01", "before:1960-01-01", "after:1d before:2d", "after:99999999w"]
  ) {
    assert.equal((await server.get("stats", { q })).total.count, 0, q);
  }
  for (
    const [path, cause] of Object.entries({
      "stats?by=colour": /grouped by "colour"/,
      "stats?period=week": /such as 24h or 7d/,
      "stats?sort=name": /sort must be one of/,
      "stats?groupBy=tool": /no parameter "groupBy"/,
      "stats?q=status:odd": /status: takes/,
      "stats/common?q=after:1d": /Name the runs/,
      "traces?sort=size": /sort must be one of/,
      "traces?sort=cost&cursor=1--1": /sorted by cost/,
    })
  ) {
    const response = await fetch(`${server.url}/api/v1/${path}`);
    assert.equal(response.status, 400, path);
    assert.match((await response.json()).message, cause);
  }
});

Deno.test("a trace with the most and longest names of every kind is stored and counted", async () => {
  await using server = withApi(await startServer());
  const name = (length = 200) =>
    String.fromCharCode(
      ...crypto.getRandomValues(new Uint16Array(length)).map((unit) => 0x4e00 + unit % 20_000),
    );
  const spans = Array.from({ length: 600 }, (_, at) =>
    [
      tool(name()),
      chat(name(), 1, { "gen_ai.system_instructions": name() }),
      { "nodestep.node.name": name(), "nodestep.graph.name": "g", "nodestep.step": at },
      { "gen_ai.retrieval.documents": [{ id: name() }], "session.id": name(4000) },
      { "tag.tags": [name()], metadata: { [name()]: name() } },
    ].map((values, kind) => jsonSpan(1, 2 + 5 * at + kind, { parent: 1, values }))).flat();
  await server.send(toRequest([jsonSpan(1, 1), ...spans]));
  await server.store.indexer.checkpoint();
  for (const by of ["tool", "model", "node", "source", "prompt", "tag", "meta.plan"]) {
    const { groups, counts, caveats } = await server.get("stats", { by });
    assert.match(caveats[0], /lower bounds/, by);
    if (counts === "calls") assert.equal(sum(groups, ({ count }) => count), 600, by);
  }
});
