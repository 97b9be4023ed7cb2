import assert from "node:assert/strict";
import { Prose } from "../../bench/prose.ts";
import { recordOf, span } from "../../tests/support/model_spans.ts";
import { Adder } from "../trace/totals.ts";
import { rankFindings } from "./findings.ts";
import { FisherTest } from "./fisher.ts";
import { TraitCounts } from "./traits.ts";

const BLANK = recordOf([span("a")]);
const CALLED = new Adder().totals("");

/** Runs with some 300 traits that mean nothing, and a request id each. */
function findingsOf(prose, runs, badShare, plant = () => {}, q = "score.thumbs:0") {
  const counts = new TraitCounts();
  const some = (
    prefix,
    count,
    of,
  ) => [...new Set(Array.from({ length: count }, () => prefix + prose.int(1, of)))];
  const calls = (names) => names.map((name) => ({ ...CALLED, name }));
  for (let at = 0; at < runs; at++) {
    const run = {
      ...BLANK,
      user: `u${prose.int(1, 100)}`,
      tags: some("tag", 2, 8),
      sources: some("doc", 4, 150),
      prompts: some("p", 1, 3),
      modelTotals: calls(some("model", 1, 3)),
      toolTotals: calls([...some("tool", 3, 20), "check"]),
      metadata: { region: prose.int(1, 10), request: at },
    };
    const isBad = prose.random() < badShare;
    plant(run, isBad);
    counts.add(run, isBad);
  }
  return rankFindings([{ service: null, agent: "a", counts, q: "" }], q).agents[0];
}

Deno.test("Fisher's test gives the known p-values", () => {
  // The lady tasting tea: all four cups right, and three of them.
  assert.ok(Math.abs(Math.exp(new FisherTest(4, 4).logP(4, 4)) - 1 / 70) < 1e-12);
  assert.ok(Math.abs(Math.exp(new FisherTest(4, 4).logP(3, 4)) - 17 / 70) < 1e-12);
  const large = new FisherTest(30_000, 970_000);
  assert.ok(large.logP(29_000, 40_000) < large.logP(28_000, 40_000));
  assert.ok(Number.isFinite(large.logP(29_000, 40_000)));
});

Deno.test("where there is no cause, about one search in a hundred or fewer has a finding", () => {
  const prose = new Prose(1);
  let alarms = 0;
  for (let trial = 0; trial < 400; trial++) {
    const [runs, badShare] = prose.pick([[30, 0.3], [150, 0.08], [600, 0.1]]);
    if (findingsOf(prose, runs, badShare).findings.length > 0) alarms++;
  }
  assert.ok(alarms <= 4, `${alarms} of 400`);
});

Deno.test("a planted cause of any kind comes first", () => {
  const prose = new Prose(2);
  const plants = {
    source: (run) => run.sources.push("x"),
    prompt: (run) => run.prompts = ["x"],
    model: (run) => run.modelTotals = [{ ...CALLED, name: "x" }],
    tool: (run) => run.toolTotals.push({ ...CALLED, name: "x" }),
    node: (run) => run.nodeTotals = [{ ...CALLED, name: "x" }],
    edge: (run) => run.graphs = [{ name: "g", nodes: [], edges: [["a", "b", 1]] }],
    error: (run) => run.error = `No order ${prose.int(1000, 9999)}`,
    tag: (run) => run.tags.push("x"),
    "meta.region": (run) => run.metadata.region = "x",
  };
  for (const [dimension, plant] of Object.entries(plants)) {
    let found = 0;
    for (let trial = 0; trial < 20; trial++) {
      const { findings } = findingsOf(
        prose,
        150,
        0.1,
        (run, isBad) => prose.random() < (isBad ? 0.8 : 0.02) && plant(run),
      );
      if (findings[0]?.dimension === dimension) found++;
    }
    assert.ok(found >= 19, `${dimension}: ${found} of 20`);
  }
});

Deno.test("a step that was left out is a finding, unless the runs failed before it", () => {
  const skips = (run, isBad) => isBad && run.toolTotals.pop();
  const [{ value, isAbsent, q }] = findingsOf(new Prose(3), 150, 0.1, skips).findings;
  assert.deepEqual([value, isAbsent, q], ["check", true, "-tool:=check score.thumbs:0"]);
  assert.deepEqual(findingsOf(new Prose(3), 150, 0.1, skips, "status:failed").findings, []);
});

Deno.test("what the search itself asks for is no finding", () => {
  const tags = (run, isBad) => isBad && run.tags.push("beta");
  assert.deepEqual(findingsOf(new Prose(4), 150, 0.1, tags, "tag:beta").findings, []);
});
