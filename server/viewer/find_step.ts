import type { Run } from "../../model/run/run.ts";
import type { Term } from "../../model/search/query.ts";
import { edgeName, inGraph } from "../../model/search/terms.ts";
import { readName } from "../../model/search/values.ts";
import { END, START } from "../../model/text/diagram.ts";
import { graphAddress } from "../../model/views/graph_addresses.ts";
import type { FoundTrace } from "./open_run.ts";

/** A trace may call thousands of sub-agents, each of which would have to be read. */
const MAX_RUNS = 200;

/** The address of the first step that a `node:`, `node.failed:` or `edge:` term names, if any. */
export async function findStep(
  { summary: { traceId }, trace }: FoundTrace,
  term: Term,
): Promise<string | undefined> {
  const waiting: (string | undefined)[] = [undefined];
  for (const [at, runSpanId] of waiting.entries()) {
    const run = at < MAX_RUNS ? await trace.run(runSpanId, { infer: true }) : null;
    if (!run) continue;
    const index = indexIn(run, term);
    if (index >= 0) return graphAddress({ traceId, run: runSpanId }, { step: index + 1 });
    waiting.push(...run.steps.flatMap(({ childRuns }) => childRuns));
  }
}

function indexIn({ steps, graphName }: Run, { filter, value }: Term): number {
  const isName = readName(value);
  const test = (name: string): boolean =>
    isName(name) || isName(inGraph(graphName ?? "graph", name));
  if (filter!.name !== "edge") {
    return steps.findIndex(({ node, status }) =>
      test(node) && (filter!.name === "node" || status === "failed")
    );
  }
  const groups = Map.groupBy(steps, ({ group }) => group);
  const into = steps.findIndex(({ node, group }) =>
    (groups.get(group - 1) ?? [{ node: START }]).some((from) => test(edgeName(from.node, node)))
  );
  return into >= 0 ? into : steps.findLastIndex(({ node }) => test(edgeName(node, END)));
}
