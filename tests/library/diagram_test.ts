import { END, START, StateGraph } from "@langchain/langgraph";
import { instrument } from "nodeartifact";
import assert from "node:assert/strict";
import * as fc from "fast-check";
import mermaid from "mermaid";
import { drawDiagram } from "../../tracing/graph/mermaid.ts";
import { chain, Log } from "./agents.ts";
import { recorder } from "./support.ts";

const AWKWARD = [
  ..."end END START graph class classDef style linkStyle subgraph click call href default".split(
    " ",
  ),
  ..."flowchart direction interpolate TB v o x 1 1st _self constructor toString".split(" "),
  ...["a b", "a_b", "a-b", "a--b", "f(x)", "a[0]", 'say "hi"', "<b>", "#35;", "a;b", "a@b", "思考"],
  ...["行动", "😀", "two\nlines", "`code`", "%%{init}%%", "direction TB", "go direction", "$$x$$"],
];

/** The nodes and edges that Mermaid draws. */
async function draw(source) {
  const { svg } = await mermaid.render("diagram", source);
  const ids = (kind) =>
    Array.from(
      svg.matchAll(new RegExp(`class="${kind} [^"]*" data-id="([^"]*)"`, "g")),
      (m) => m[1],
    );
  return { nodes: ids("node"), edges: ids("edge"), svg };
}

Deno.test("Mermaid draws each node and edge, whatever the names", async () => {
  const name = fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: "binary-ascii" }));
  const check = async (names) => {
    const edges = names.flatMap((target, i) => [
      { source: names[i - 1] ?? START, target },
      { source: target, target: names[0], label: target },
      { source: target, target: END, possible: true },
    ]);
    const { source, ids } = drawDiagram(names, edges);
    const read = await draw(source);
    assert.deepEqual(read.nodes.sort(), ["START", "END", ...ids.values()].sort());
    assert.deepEqual(read.edges.sort(), source.match(/\S+(?=@-)/g).sort());
    assert.equal(new Set(read.edges).size, edges.length);
    return read.svg;
  };
  for (const name of AWKWARD.filter((name) => !name.includes("\n"))) {
    const shown = (await check([name])).replace(/&quot;/g, '"').replace(/&lt;/g, "<")
      .replace(/&gt;/g, ">");
    assert.ok(shown.includes(`>${name}</`), name);
  }
  await fc.assert(
    fc.asyncProperty(
      fc.uniqueArray(name, { minLength: 1 }),
      async (names) => void await check(names),
    ),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("node spans carry the ids of the diagram", async () => {
  const { tracerProvider, ...spans } = recorder();
  const nodes = Object.fromEntries(["a b", "a_b", "end"].map((name) => [name, () => {}]));
  await instrument(chain(nodes), { tracerProvider }).invoke({});
  const [run, ...steps] = spans.all();
  assert.deepEqual(steps.map((span) => span.attributes["nodestep.node.mermaid_id"]), [
    "a_b",
    "a_b_2",
    "end_2",
  ]);
  assert.match(run.attributes["nodestep.graph.mermaid"], /^ {2}a_b_2 a_b_2-end_2@--> end_2$/m);
});

Deno.test("a pair drawn twice gets a second id, and a node that leads nowhere leads to the end", async () => {
  const { tracerProvider, ...spans } = recorder();
  const graph = new StateGraph(Log).addNode("a", () => {}).addNode("b", () => {})
    .addConditionalEdges(START, () => "a")
    .addConditionalEdges("a", () => "yes", { yes: "b", maybe: "b" });
  await instrument(graph.compile(), { tracerProvider }).invoke({});
  assert.deepEqual(spans.all()[0].attributes["nodestep.graph.mermaid"].match(/\S+@\S+/g), [
    "b-END@-->",
    'a-b@-->|"yes"|',
    'a-b-2@-->|"maybe"|',
    "START-a@-.->",
    "START-b@-.->",
    "START-END@-.->",
  ]);
});
