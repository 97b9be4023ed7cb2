import type { VNode } from "preact";
import { Breakdown } from "../../components/stats/breakdown.tsx";
import { Causes } from "../../components/stats/causes.tsx";
import { Charts } from "../../components/stats/charts.tsx";
import { NoRuns, StatsFrame } from "../../components/stats/frame.tsx";
import type { Stats } from "../../model/stats/views.ts";
import type { Handlers, PageProps } from "../../server/http/route.ts";
import { type ScopedData, scopedPage } from "../../server/stats/page_scope.ts";
import { findStats } from "../../server/stats/stats.ts";

const SHOWN_GROUPS = 50;

function choicesOf({ searchParams }: URL): { by?: string; sort?: string } {
  return { by: searchParams.get("by") || undefined, sort: searchParams.get("sort") || undefined };
}

export const handler: Handlers<ScopedData<Stats>> = {
  GET(ctx) {
    const { by = "model", sort } = choicesOf(ctx.url);
    return scopedPage(
      ctx,
      "Trends",
      (asked) => findStats(ctx.state.store, { ...asked, by, sort, limit: SHOWN_GROUPS }),
    );
  },
};

export default function StatsPage(
  { data: { scope, found: stats, problem }, url }: PageProps<ScopedData<Stats>>,
): VNode {
  const choices = problem ? {} : choicesOf(url);
  return (
    <StatsFrame
      path="/stats"
      scope={scope}
      params={choices}
      problem={problem}
      caveats={stats?.caveats}
    >
      {stats && (stats.total.count === 0 ? <NoRuns path="/stats" scope={scope} /> : (
        <>
          <Charts stats={stats} />
          <Breakdown stats={stats} scope={scope} sort={choices.sort} />
          <Causes stats={stats} />
        </>
      ))}
    </StatsFrame>
  );
}
