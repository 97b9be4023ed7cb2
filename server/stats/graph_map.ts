import { findDimension } from "../../model/stats/dimensions.ts";
import { ValueCounts } from "../../model/stats/filter_values.ts";
import { GraphTally } from "../../model/stats/graph_map.ts";
import { isoOrNull, searchIn } from "../../model/stats/period.ts";
import type { GraphMap } from "../../model/stats/views.ts";
import { coverageCaveats } from "../search/visit_matches.ts";
import type { Store } from "../store/store.ts";
import { count, prepareCount, type StatsRequest } from "./count.ts";

const LISTED_GRAPHS = 50;

/**
 * Draws the matching runs of a graph on its diagram. The default graph is the one with the most
 * runs.
 *
 * @throws {HttpError} 400 if the search or the period cannot be understood.
 */
export async function findGraphMap(
  store: Store,
  options: StatsRequest & { graph?: string | null },
): Promise<GraphMap> {
  const context = prepareCount(store, options);
  const { period, now, q } = context;
  const listed = await count(
    context,
    () => new ValueCounts(period, findDimension("graph")!, "", now),
  );
  const { values, caveats } = listed.tally.describe(LISTED_GRAPHS);
  const graphs = values.map(({ value: name, runs }) => ({ name, runs }));
  const map = { from: isoOrNull(period.fromMs), to: isoOrNull(period.toMs), graphs };
  const name = options.graph || graphs[0]?.name;
  if (name === undefined) {
    return { ...map, graph: null, caveats: [...coverageCaveats(listed.coverage), ...caveats] };
  }
  const { tally, coverage } = await count(context, () => new GraphTally(period, name));
  const graph = tally.runs > 0
    ? tally.describe(
      searchIn(q, { ...period, fromMs: coverage.reachedMs ?? period.fromMs }),
      await store.findDiagram(name, tally.service),
    )
    : null;
  return { ...map, graph, caveats: [...coverageCaveats(coverage), ...tally.caveats()] };
}
