import type { VNode } from "preact";
import { Findings, PickASearch } from "../../components/stats/findings.tsx";
import { NoRuns, StatsFrame } from "../../components/stats/frame.tsx";
import { readScope } from "../../model/stats/period.ts";
import type { Common, FilterValues } from "../../model/stats/views.ts";
import type { Handlers, PageProps } from "../../server/http/route.ts";
import { findCommon } from "../../server/stats/common.ts";
import { type ScopedData, scopedPage } from "../../server/stats/page_scope.ts";
import { findValues } from "../../server/stats/stats.ts";

const OFFERED_SCORES = 4;

/** Without a search, the data has the names of scores, from which the page suggests searches. */
type Data = ScopedData<Common | FilterValues>;

export const handler: Handlers<Data> = {
  GET: (ctx) =>
    scopedPage<Common | FilterValues>(
      ctx,
      "In common",
      (asked) =>
        readScope(asked.q ?? "", null, Date.now()).q
          ? findCommon(ctx.state.store, asked)
          : findValues(ctx.state.store, { ...asked, of: "score", part: "", limit: OFFERED_SCORES }),
    ),
};

export default function CommonPage({ data: { scope, found, problem } }: PageProps<Data>): VNode {
  return (
    <StatsFrame path="/stats/common" scope={scope} problem={problem} caveats={found?.caveats}>
      {found && ("values" in found
        ? <PickASearch scope={scope} scores={found.values.map(({ value }) => value)} />
        : found.agents.length === 0
        ? <NoRuns path="/stats/common" scope={scope} />
        : found.agents.map((agent) => <Findings key={agent.q} agent={agent} common={found} />))}
    </StatsFrame>
  );
}
