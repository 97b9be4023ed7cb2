import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ChartData } from "../components/stats/chart_data.ts";

/** One chart. The page has the same figures and links in a table. */
export default function TrendChart({ data }: { data: ChartData }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [hasFailed, setFailed] = useState(false);
  useEffect(() => {
    import("../components/stats/draw_chart.ts").then(({ drawChart }) =>
      drawChart(canvas.current!, data)
    )
      .catch(() => setFailed(true));
  }, []);
  return (
    <div class="chart">
      {hasFailed
        ? <p class="faint">The chart could not be drawn. The table below has its figures.</p>
        : (
          <canvas
            ref={canvas}
            role="img"
            aria-label={`${data.title} over time. The table below has the figures.`}
          />
        )}
    </div>
  );
}
