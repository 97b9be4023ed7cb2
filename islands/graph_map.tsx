import type { VNode } from "preact";
import type { GraphMap } from "../model/stats/views.ts";
import { useDrawing } from "../components/diagram/use_drawing.ts";

/** The diagram of all the runs of a graph. The page has the same figures and links in tables. */
export default function GraphMapDiagram(
  { graph }: { graph: NonNullable<GraphMap["graph"]> },
): VNode {
  const { module, drawing, error } = useDrawing(
    graph.diagram,
    () => import("../components/stats/map_canvas.tsx"),
  );
  if (module && drawing) return <module.MapCanvas graph={graph} drawing={drawing} />;
  return (
    <div class="diagram" aria-busy={!error}>
      {error && <p class="panel-body faint">The diagram could not be drawn. {error}</p>}
    </div>
  );
}
