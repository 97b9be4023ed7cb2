// This takes two passes. The first finds the agents of the matching runs, and the second counts the
// traits of all the runs of those agents.
import { isEmpty, type Query } from "../../model/search/query.ts";
import { joinSearch } from "../../model/search/terms.ts";
import { type Agent, AgentCounts, AgentTraits } from "../../model/stats/agents.ts";
import { findDimension } from "../../model/stats/dimensions.ts";
import { rankFindings } from "../../model/stats/findings.ts";
import { nearestPair } from "../../model/stats/nearest_pair.ts";
import { isoOrNull, searchIn } from "../../model/stats/period.ts";
import type { AgentFindings, Common } from "../../model/stats/views.ts";
import { HttpError } from "../http/route.ts";
import { testOf } from "../search/matches.ts";
import { coverageCaveats, isAnsweredByRows } from "../search/visit_matches.ts";
import type { Store } from "../store/store.ts";
import { count, prepareCount, type StatsRequest } from "./count.ts";

/**
 * Finds what sets the runs that match a search apart from their agent's other runs in the period.
 *
 * @example
 * const { agents: [{ findings }] } = await findCommon(store, { q: "score.thumbs:0", period: "7d" });
 *
 * @throws {HttpError} 400 if the search cannot be understood, or tells no runs apart.
 */
export async function findCommon(store: Store, options: StatsRequest): Promise<Common> {
  const context = prepareCount(store, options);
  const { query, now, q } = context;
  if (isEmpty(query)) {
    throw new HttpError(
      400,
      "Name the runs to look into with a search, such as status:failed or score.thumbs:0. " +
        "after: and before: only set the period in which they are compared with the others.",
    );
  }
  const byRows = isAnsweredByRows(query);
  const { tally: found, coverage } = await count(
    context,
    () => new AgentCounts(context.period, !byRows),
  );
  const period = { ...context.period, fromMs: coverage.reachedMs ?? context.period.fromMs };
  const agents = found.commonest();
  const matches = byRows ? testOf(query, now) : found.has;
  const everything: Query = { ...query, conditions: [], texts: [], words: [], readsPauses: false };
  const { tally } = await count(
    { ...context, query: everything },
    () => new AgentTraits(agents.length > 0 ? period : { fromMs: 0, toMs: 0 }, agents, matches),
  );

  const ranked = rankFindings(
    tally.agents.map((agent) => ({ ...agent, q: searchIn(searchFor(agent), period) })),
    q,
  );
  const described: AgentFindings[] = [];
  for (const [at, { example, ...agent }] of ranked.agents.entries()) {
    const { matchingIds, otherIds } = tally.agents[at];
    const pair = nearestPair(
      await store.getRecords([...matchingIds, ...example ? [example] : []]),
      await store.getRecords(otherIds),
      agent.findings[0],
    );
    described.push({ ...agent, pair });
  }
  return {
    kind: "common",
    from: isoOrNull(period.fromMs),
    to: isoOrNull(period.toMs),
    agents: described,
    tried: ranked.tried,
    caveats: [...coverageCaveats(coverage), ...found.caveats(), ...ranked.caveats],
  };
}

function searchFor(agent: Agent): string {
  return joinSearch(
    ...(["service", "agent"] as const).map((by) => findDimension(by)!.term(agent[by])),
  );
}
