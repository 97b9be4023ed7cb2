import assert from "node:assert/strict";
import * as fc from "fast-check";
import { decodeRequest } from "../../server/otlp/decode.ts";
import { jsonToProtobuf } from "../../server/otlp/from_json.ts";
import { agentRun, pages, type Script } from "../../tests/support/agent_runs.ts";
import { asks, chat, EPOCH_MS, node, span, tool } from "../../tests/support/model_spans.ts";
import { calling, compare } from "../../tests/support/comparisons.ts";
import { ValueReader } from "../span/value_reader.ts";
import { readSample, SAMPLES } from "../../tests/support/samples.ts";
import { decoded } from "../../tests/support/spans.ts";
import { alignRuns } from "./compare.ts";
import { samenessText } from "./wording.ts";

const scripts = (a: Script, b: Script) => compare(decoded(agentRun(1, a)), decoded(agentRun(2, b)));
const lookUp = (order_id: string, result: unknown = "shipped") => ({
  name: "get_order",
  args: { order_id },
  result,
});
const uuid = () => crypto.randomUUID();

Deno.test("two runs of one script do not diverge, though all their ids and times differ", async () => {
  const script = { turns: [[lookUp("A-1")], [lookUp("A-2"), { name: "stock" }]] };
  const { divergence, counts, changes } = await scripts(script, script);
  assert.equal(divergence, null);
  assert.deepEqual(counts, { same: 12, unknown: 0, changed: 0, onlyA: 0, onlyB: 0 });
  assert.deepEqual(changes, { durationMs: 90, inputTokens: 0, outputTokens: 0, cost: 0 });
});

Deno.test("every sample is the same as itself, and can be compared with any other", async () => {
  const files = ["nodestep", "sdk"].flatMap((folder) =>
    [...Deno.readDirSync(new URL(folder, SAMPLES))].map(({ name }) => `${folder}/${name}`)
  ).filter((name) => /\.(jsonl?|pb|gz)$/.test(name) && !name.includes("expected"));
  const traces = files.flatMap((
    file,
  ) => [...Map.groupBy(readSample(file), (one) => one.traceId).values()]);
  assert.ok(traces.length > 25);
  for (const [index, spans] of traces.entries()) {
    assert.equal((await compare(spans, spans.toReversed())).divergence, null);
    const { divergence, hasContent } = await compare(spans, traces.at(index - 3)!);
    assert.ok(divergence !== null || !hasContent);
  }
});

Deno.test("an edited question diverges at the first prompt, with the state of its step", async () => {
  const [, before, after] = Map.groupBy(readSample("nodestep/edited.jsonl"), (one) => one.traceId)
    .values();
  const { first, places, changes } = await compare(before, after);
  assert.equal(first, "gpt-6-luna: prompt,result");
  assert.deepEqual(places, ["prompt message 3 (user)", "result text", "state messages[2].content"]);
  assert.equal(changes.outputTokens, -4);
});

Deno.test("the first divergence is the cause, and not the run or step around it", async () => {
  const turns = [[lookUp("A-1")]];
  assert.equal(
    (await scripts({ turns }, { turns, system: "Be rude." })).first,
    "gpt-4o-mini: prompt",
  );
  assert.equal((await scripts({ turns }, { turns, model: "gpt-5" })).first, "gpt-4o-mini: model");
  assert.equal(
    (await scripts({ turns }, { turns: [[lookUp("A-1", "lost")]] })).first,
    "get_order: result",
  );
  const failing = [[{ ...lookUp("A-1"), error: "Timeout" }]];
  assert.equal((await scripts({ turns }, { turns: failing })).first, "get_order: error");
  const chosen = await scripts({ turns }, { turns: [[lookUp("A-2")]] });
  assert.deepEqual(chosen.places, ["result tool_calls[0].arguments.order_id"]);
  assert.deepEqual(chosen.rows.find(({ type }) => type === "tool")!.differs, ["arguments"]);
});

Deno.test("a model that answers where the other went on diverges at that call", async () => {
  const { first, unmatched } = await scripts({ turns: pages(2) }, {
    turns: pages(1),
    answer: "No idea.",
  });
  assert.equal(first, "gpt-4o-mini: result");
  assert.deepEqual(unmatched, ["onlyA act", "onlyA read", "onlyA think", "onlyA gpt-4o-mini"]);
});

Deno.test("later calls that only carry an earlier difference are the same, and still show it", async () => {
  const [a, b] = [pages(3), pages(3, (page) => page === 0 ? "Torn out" : `Page ${page}`)]
    .map((turns, index) => decoded(agentRun(index + 1, { turns })));
  const { rows } = await compare(a, b);
  assert.deepEqual(rows.filter((row) => row.verdict !== "same").map(({ row }) => row), [1, 4, 5]);
  assert.deepEqual((await compare(a, b, 7)).places, [
    "prompt message 4 (tool)",
    "state messages[2].content",
  ]);
});

Deno.test("an inserted turn of a loop is found where it is, in a run of 2,000 steps", async () => {
  const turns = pages(1000);
  const retried = turns.toSpliced(700, 0, [{ name: "read", args: { page: -1 } }]);
  const { unmatched, divergence, counts } = await scripts({ turns, history: 1 }, {
    turns: retried,
    history: 1,
  });
  assert.deepEqual(unmatched, ["onlyB think", "onlyB gpt-4o-mini", "onlyB act", "onlyB read"]);
  assert.equal(divergence, 2 + 4 * 700);
  assert.equal(counts.changed, 0);
});

Deno.test("long runs are aligned past a long insertion and past changes everywhere", async () => {
  const reads = (from: number, to: number, result = "old") =>
    Array.from(
      { length: to - from },
      (_, at): [string, unknown, string] => ["read", from + at, result],
    );
  const shifted = await compare(
    calling(...reads(0, 3000)),
    calling(...reads(5000, 6500), ...reads(0, 3000, "new")),
  );
  assert.deepEqual(shifted.counts, { same: 1, unknown: 0, changed: 3000, onlyA: 0, onlyB: 1500 });
  assert.ok(shifted.rows.every(({ differs }) => !differs.includes("arguments")));
});

Deno.test("tools that a model asked for together may run in either order", async () => {
  const turns = [[lookUp("A-1"), lookUp("A-2"), { name: "stock" }]];
  assert.equal((await scripts({ turns }, { turns, reversed: true })).divergence, null);
});

Deno.test("calls in sequence that change places do diverge", async () => {
  const { unmatched } = await compare(
    calling(["pay", {}], ["ship", {}]),
    calling(["ship", {}], ["pay", {}]),
  );
  assert.equal(unmatched.length, 2);
});

Deno.test("parallel steps of one node are paired by their state, in any order", async () => {
  const fanOut = (cities: string[]) =>
    cities.map((city, index) =>
      span(city, node("measure", 1, { "state.before": { city }, update: { total: city.length } }), {
        parent: "run",
        at: [index, 20],
      })
    );
  const cities = ["Brno", "Graz", "Lyon", "Porto", "Riga"];
  await fc.assert(fc.asyncProperty(fc.shuffledSubarray(cities, { minLength: 5 }), async (order) => {
    assert.equal((await compare(fanOut(cities), fanOut(order))).divergence, null);
    const swapped = await compare(
      fanOut(cities),
      fanOut(order.map((city) => city.replace("Graz", "Wien"))),
    );
    assert.deepEqual([swapped.selected.a?.spanId, swapped.selected.b?.spanId], ["Graz", "Wien"]);
    assert.deepEqual(swapped.counts, { same: 4, unknown: 0, changed: 1, onlyA: 0, onlyB: 0 });
  }));
});

Deno.test("calls that overlap in one run match the same calls in sequence in the other", async () => {
  const run = (names: string, overlap: boolean) =>
    [...names].map((name, at) =>
      span(name, tool(name), { at: [10 * at, overlap ? 99 : 10 * at + 5] })
    );
  for (const names of ["abc", "cba", "bca"]) {
    assert.equal((await compare(run("abc", true), run(names, false))).divergence, null);
    assert.equal((await compare(run(names, false), run("abc", true))).divergence, null);
  }
});

Deno.test("a difference inside a sub-agent is found there", async () => {
  const text = Deno.readTextFileSync(new URL("nodestep/subagent.jsonl", SAMPLES));
  const [a, b] = [text, text.replaceAll("for 30 days", "for 14 days")].map((file) =>
    file.trim().split("\n").flatMap((line) => decodeRequest(jsonToProtobuf(line)).spans)
  );
  const { first, selected } = await compare(a, b);
  assert.equal(first, "search_notes: result");
  assert.deepEqual(selected.within.map(({ name }) => name), [
    "agent",
    "act",
    "ask_researcher",
    "researcher",
    "act",
  ]);
});

Deno.test("runs of two SDKs are aligned by their calls, whatever plumbing lies between", async () => {
  for (const file of ["mastra.json", "pydantic-ai.pb"]) {
    const { rows, unmatched } = await compare(
      readSample("sdk/vercel-ai7.pb"),
      readSample(`sdk/${file}`),
    );
    assert.deepEqual(unmatched, []);
    assert.deepEqual(rows.map(({ type }) => type), [
      "agent",
      "model",
      "tool",
      "model",
      "tool",
      "model",
    ]);
  }
});

Deno.test("a retriever's documents are compared", async () => {
  const run = (found: string) => [
    span("find", { "openinference.span.kind": "RETRIEVER", "output.value": found }),
    span("chat", chat(1, 1, asks(found)), { at: [5, 6] }),
  ];
  assert.equal((await compare(run("30 days"), run("14 days"))).first, "find: result");
});

Deno.test("a model's settings are compared, but not how it was reached", async () => {
  const run = (temperature: number, api_base: string) => [
    span("chat", chat(1, 1, { "llm.invocation_parameters": { temperature, api_base } })),
  ];
  assert.deepEqual((await compare(run(0, "a"), run(1, "b"))).places, ["settings temperature"]);
  assert.equal((await compare(run(0, "a"), run(0, "b"))).divergence, null);
});

Deno.test("two runs that pause on different questions diverge there", async () => {
  const run = (amount: number) => [
    span("ask", node("ask", 1), {
      events: { "nodestep.interrupt": { "nodestep.interrupt.payload": { amount } } },
    }),
  ];
  assert.deepEqual((await compare(run(80), run(90))).places, ["interrupt amount"]);
});

Deno.test("generated ids and readings of the clock are not differences", async () => {
  const run = (seconds: number) => {
    const [ticket, now] = [uuid(), EPOCH_MS + 1000 * seconds];
    return calling(
      ["open", { idempotency_key: uuid(), at: new Date(now).toISOString() }, {
        ticket,
        request_id: `r${seconds}`,
        created_at: new Date(now).toISOString(),
        stamp: now,
        shown: `Output(tool_call_id='c${seconds}') of cell_afad6fe${seconds}`,
        log:
          `Opened <Ticket at 0x7f00aa${seconds}0> at 2026-01-15 10:00:1${seconds} by call_aZ${seconds}bcdefgh`,
      }],
      ["close", { ticket }, "done"],
    );
  };
  assert.equal((await compare(run(1), run(2))).divergence, null);
});

Deno.test("ids and times that mean something are differences", async () => {
  const differs = async (args: () => unknown) =>
    (await compare(calling(["get", args()]), calling(["get", args()]))).first;
  let count = 0;
  assert.equal(await differs(() => ({ order_id: `A-${count++}` })), "get: arguments");
  assert.equal(await differs(() => ({ id: uuid() })), "get: arguments");
  assert.equal(await differs(() => ({ thread_id: count++ })), "get: arguments");
  assert.equal(await differs(() => ({ name: "x", args: [], id: count++ })), "get: arguments");
  assert.equal(
    await differs(() => `{"order": 900719925474099${count++ % 2 + 2}}`),
    "get: arguments",
  );
  assert.equal(
    await differs(() => ({ until: `2026-03-01T23:59:5${count++ % 9}Z` })),
    "get: arguments",
  );

  const gives = async (a: unknown, b: unknown) =>
    (await compare(calling(["get", {}, a]), calling(["get", {}, b]))).first;
  assert.equal(await gives({ id: "A-1" }, { id: "A-2" }), "get: result");
  assert.equal(await gives("Arrives 2026-03-01", "Arrives 2026-03-02"), "get: result");
  assert.equal(
    await gives({ slot: "2026-03-01T10:00:00Z" }, { slot: "2026-03-01T11:00:00Z" }),
    "get: result",
  );
  assert.equal(
    await gives({ type: "user", content: "x", plan: 1 }, { type: "user", content: "x", plan: 2 }),
    "get: result",
  );
  assert.equal(await gives('{"__proto__": 1}', '{"__proto__": 2}'), "get: result");
  assert.equal(await gives('{"a": 1, "b": 2}', '{"b":2,"a":1}'), null);

  const orders = [uuid(), uuid()];
  const picks = (index: number) =>
    calling(["list", {}, { orders }], ["refund", { order: orders[index] }]);
  assert.equal((await compare(picks(0), picks(1))).first, "refund: arguments");
  assert.equal(
    (await scripts({ question: `Refund ${uuid()}` }, { question: `Refund ${uuid()}` })).first,
    "gpt-4o-mini: prompt",
  );
});

Deno.test("small numbers are no times, even in a trace whose clock starts at zero", async () => {
  const run = (amount: number) => [
    span("pay", tool("pay", { "gen_ai.tool.call.arguments": { amount } }), {
      at: [-EPOCH_MS, 1 - EPOCH_MS],
    }),
  ];
  assert.equal((await compare(run(5), run(6))).first, "pay: arguments");
});

Deno.test("runs without recorded content say that only their calls were compared", async () => {
  const spans = readSample("sdk/otel-openai.pb");
  assert.match(samenessText(await compare(spans, spans)), /no recorded prompts/);
});

Deno.test("a run whose own span has not arrived is aligned by its steps", async () => {
  const [whole, going] = [1, 2].map((trace) => decoded(agentRun(trace, { turns: pages(1) })));
  assert.deepEqual((await compare(whole, going.slice(0, 4))).unmatched, [
    "onlyA think",
    "onlyA gpt-4o-mini",
  ]);
});

Deno.test("deep traces and deep values overflow nothing", async () => {
  const deep = (end: string) =>
    Array.from(
      { length: 15_000 },
      (_, at) =>
        span(
          `${at}`,
          tool(
            "call",
            at === 14_999
              ? { "gen_ai.tool.call.result": "[".repeat(500) + end + "]".repeat(500) }
              : {},
          ),
          { parent: `${at - 1}` },
        ),
    );
  assert.equal((await compare(deep("1"), deep("2"))).divergence, 15_000);
});

Deno.test("every call of both runs is in exactly one row", async () => {
  const sketches = fc.array(
    fc.tuple(fc.constantFrom("a", "b", "c"), fc.nat(2), fc.nat(30), fc.nat(12), fc.nat(5)),
    { minLength: 1, maxLength: 14, size: "max" },
  );
  await fc.assert(
    fc.asyncProperty(sketches, sketches, async (left, right) => {
      const [a, b] = [left, right].map((list) =>
        list.map(([name, args, start, length, parent], at) =>
          span(`${at}`, tool(name, { "gen_ai.tool.call.arguments": `${args}` }), {
            at: [start, start + length],
            parent: parent < at - 5 ? `${parent}` : undefined,
          })
        )
      );
      const { rows } = await alignRuns(a, b, new ValueReader());
      for (const [side, spans] of [["a", a], ["b", b]] as const) {
        assert.deepEqual(
          rows.flatMap((row) => row[side]?.span.spanId ?? []).sort(),
          spans.map(({ spanId }) => spanId).sort(),
        );
      }
      assert.equal((await alignRuns(a, a, new ValueReader())).divergence, null);
    }),
    { numRuns: 500 },
  );
});
