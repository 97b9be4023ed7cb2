import type { VNode } from "preact";
import { NoRuns, StatsFrame } from "../../components/stats/frame.tsx";
import { MapView } from "../../components/stats/map_view.tsx";
import type { GraphMap } from "../../model/stats/views.ts";
import type { Handlers, PageProps } from "../../server/http/route.ts";
import { findGraphMap } from "../../server/stats/graph_map.ts";
import { type ScopedData, scopedPage } from "../../server/stats/page_scope.ts";

export const handler: Handlers<ScopedData<GraphMap>> = {
  GET(ctx) {
    const graph = ctx.url.searchParams.get("graph");
    return scopedPage(
      ctx,
      "Graph map",
      (asked) => findGraphMap(ctx.state.store, { ...asked, graph }),
    );
  },
};

export default function MapPage(
  { data: { scope, found: map, problem }, url }: PageProps<ScopedData<GraphMap>>,
): VNode {
  const params = { graph: url.searchParams.get("graph") ?? undefined };
  return (
    <StatsFrame
      path="/stats/map"
      scope={scope}
      params={params}
      problem={problem}
      caveats={map?.caveats}
    >
      {map && <MapView map={map} scope={scope} />}
      {map && !map.graph && (
        <NoRuns
          path="/stats/map"
          scope={scope}
          what={params.graph ? "run of this graph" : "run of a graph"}
        />
      )}
    </StatsFrame>
  );
}
