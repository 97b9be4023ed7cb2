import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { GraphMap } from "../../model/stats/views.ts";
import { counted } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { type Camera, createCamera } from "../diagram/camera.ts";
import type { Drawing, DrawnPart } from "../diagram/drawing.ts";
import { elementOf, Stage } from "../diagram/stage.tsx";

export { draw } from "../diagram/drawing.ts";

const THINNEST = 1, THICKEST = 5;
/** A node is filled as failing from this share of its visits on. */
const FAILING = 0.02;

export function MapCanvas(
  { graph, drawing }: { graph: NonNullable<GraphMap["graph"]>; drawing: Drawing },
): VNode {
  const svg = useRef<SVGSVGElement>(null);
  const camera = useRef<Camera>();
  useLayoutEffect(() => {
    camera.current = createCamera(svg.current!.parentElement!, svg.current!, () => {});
    return camera.current.destroy;
  }, []);
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const edges = new Map(
    graph.edges.filter(({ count }) => count > 0).map((edge) => [edge.id, edge]),
  );
  const most = Math.max(...graph.edges.map(({ count }) => count));

  // The keyboard has the same links in the tables.
  const linked = (
    part: DrawnPart,
    target: { q: string; runs: number } | undefined,
    name: string,
  ): VNode => {
    const shapes = part.shapes.map(elementOf);
    return !target ? <g>{shapes}</g> : (
      <a
        href={listAddress(target.q)}
        tabindex={-1}
        onClick={(event) => camera.current!.dragged() && event.preventDefault()}
      >
        <title>{`${name}: ${counted(target.runs, "run")}`}</title>
        {shapes}
      </a>
    );
  };
  const edgeOf = (kind: string, part: DrawnPart): VNode => {
    const edge = edges.get(part.id);
    const strokeWidth = edge && THINNEST + (THICKEST - THINNEST) * edge.count / most;
    return (
      <g
        key={part.id}
        class={kind}
        data-id={part.id}
        data-phase={edge && "past"}
        style={{ strokeWidth }}
      >
        {linked(part, edge, `${edge?.from} to ${edge?.to}`)}
      </g>
    );
  };
  return (
    <Stage {...{ drawing, svg, camera }} label={`The graph ${graph.name}`}>
      <g>{drawing.edges.map((part) => edgeOf("edge", part))}</g>
      <g>{drawing.labels.map((part) => edgeOf("edge-label", part))}</g>
      <g>
        {drawing.nodes.map((part) => {
          const node = nodes.get(part.id);
          const isFailing = node && node.errors >= node.count * FAILING;
          return (
            <g
              key={part.id}
              class="node"
              transform={`translate(${part.x} ${part.y})`}
              data-id={part.id}
              data-phase={node && (isFailing ? "current" : "past")}
              data-status={isFailing ? "failed" : undefined}
            >
              <g class="node-shape">{linked(part, node, node?.name ?? "")}</g>
            </g>
          );
        })}
      </g>
    </Stage>
  );
}
