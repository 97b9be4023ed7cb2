// The filters on what a trace did. They read the details of its row, which are stored separately.
import type { Totals } from "../trace/totals.ts";
import type { Test } from "./comparisons.ts";
import { A_NAME, type Filter, when } from "./filter.ts";
import type { Listing } from "./listing.ts";
import { edgeName, inGraph } from "./terms.ts";
import { readName, readPart } from "./values.ts";

type FilterBase = Pick<Filter, "group" | "takes" | "read" | "readsDetails">;

function activity(
  passes: (test: Test<string>, trace: Listing) => boolean,
  read = readName,
): FilterBase {
  const group = "What it did";
  return { group, takes: A_NAME, readsDetails: true, read: (value) => when(read(value), passes) };
}

function someFailed(list: readonly Totals[], test: Test<string>): boolean {
  return list.some(({ name, errors }) => errors > 0 && test(name));
}

/** A node matches by its own name, and also as `graph/node`. */
function someNode(
  { graphs }: Listing,
  test: Test<string>,
  passes: (totalsIndex: number) => boolean,
): boolean {
  return graphs.some(({ name: graph, nodes }) =>
    nodes.some(([name, , totalsIndex]) =>
      (test(name) || test(inGraph(graph, name))) && passes(totalsIndex)
    )
  );
}

export const ACTIVITY_FILTERS: readonly Filter[] = [
  {
    name: "model.failed",
    example: "model.failed:gpt-5",
    meaning: "A call of this model failed",
    ...activity((test, { modelTotals }) => someFailed(modelTotals, test), readPart),
  },
  {
    name: "tool.failed",
    example: "tool.failed:run_sql",
    meaning: "A call of this tool failed",
    ...activity((test, { toolTotals }) => someFailed(toolTotals, test)),
  },
  {
    name: "node",
    example: "node:retrieve",
    meaning: "Visited this node of a graph",
    ...activity((test, trace) => someNode(trace, test, () => true)),
  },
  {
    name: "node.failed",
    example: "node.failed:act",
    meaning: "A visit to this node failed",
    ...activity((test, trace) => someNode(trace, test, (at) => trace.nodeTotals[at].errors > 0)),
  },
  {
    name: "edge",
    example: "edge:think>act",
    meaning: "Took this edge of a graph",
    ...activity((test, { graphs }) =>
      graphs.some(({ name: graph, edges }) =>
        edges.some(([from, to]) =>
          test(edgeName(from, to)) || test(inGraph(graph, edgeName(from, to)))
        )
      )
    ),
  },
  {
    name: "graph",
    example: "graph:support",
    meaning: "Ran this graph",
    ...activity((test, { graphs }) => graphs.some(({ name }) => test(name))),
  },
  {
    name: "source",
    example: "source:refunds.md",
    meaning: "Retrieved a document from this source",
    ...activity((test, { sources }) => sources.some(test)),
  },
  {
    name: "prompt",
    example: "prompt:3fa85f64",
    meaning: "Used this version of a system prompt",
    ...activity((test, { prompts }) => prompts.some(test)),
  },
];
