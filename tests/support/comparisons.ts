import { alignRuns } from "../../model/compare/compare.ts";
import { describeComparison } from "../../model/compare/comparison.ts";
import { placeOf } from "../../model/compare/wording.ts";
import type { Span } from "../../model/span/span.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import { lazySpans } from "./lazy_spans.ts";
import { agent, span, summaryOf, tool } from "./model_spans.ts";

/** Compares two runs whose values have to be loaded, and adds short texts to assert on. */
export async function compare(a: Span[], b: Span[], row?: number) {
  using reader = new ValueReader();
  const alignment = await alignRuns(lazySpans(a).spans, lazySpans(b).spans, reader);
  const comparison = await describeComparison([summaryOf(...a), summaryOf(...b)], alignment, {
    row,
    pick: (rows) => [...rows.keys()],
  }, reader);
  const { selected, rows, divergence } = comparison;
  return {
    ...comparison,
    first: divergence && `${selected.name}: ${selected.differs.join() || selected.verdict}`,
    unmatched: rows.filter(({ a, b }) => !a || !b).map((row) => `${row.verdict} ${row.name}`),
    places: selected.sections.flatMap((section) =>
      section.kind === "changed"
        ? section.diff.changes.map((_, at) => `${section.aspect} ${placeOf(section, at)}`)
        : []
    ),
  };
}

/** The spans of an agent that calls these tools one after another. */
export function calling(...uses: [name: string, args: unknown, result?: unknown][]) {
  return [
    span("root", agent(), { at: [0, 10 * uses.length] }),
    ...uses.map(([name, args, result], index) =>
      span(
        `${index}`,
        tool(name, { "gen_ai.tool.call.arguments": args, "gen_ai.tool.call.result": result }),
        {
          parent: "root",
          at: [10 * index, 10 * index + 5],
        },
      )
    ),
  ];
}
