import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { RunOutline } from "../graph/replay_data.ts";
import { type Camera, createCamera } from "./camera.ts";
import type { Drawing, DrawnPart } from "./drawing.ts";
import { DiagramNode } from "./diagram_node.tsx";
import { type Phase, phasesAt, visitsByNode } from "./marks.ts";
import { elementOf, Stage } from "./stage.tsx";

export { draw } from "./drawing.ts";

export interface DiagramProps {
  run: RunOutline;
  index: number;
  onSelect: (index: number) => void;
}

/** Where edges overlap, the one that is later in this order is drawn on top. */
const LAYERS: (Phase | undefined)[] = [undefined, "ahead", "past", "parallel", "current"];

/** A drawing with the run marked on it. */
export function Canvas(
  { run, index, onSelect, drawing }: DiagramProps & { drawing: Drawing },
): JSX.Element {
  const svg = useRef<SVGSVGElement>(null);
  const camera = useRef<Camera>();
  const visits = useMemo(() => visitsByNode(run), [run]);
  const phases = useMemo(() => phasesAt(run, index), [run, index]);
  // Preact skips a vnode that it has rendered before, so changing the step renders no shape again.
  const shapes = useMemo(() => {
    const parts = [drawing.clusters, drawing.edges, drawing.labels, drawing.nodes].flat();
    return new Map(parts.map((part) => [part, part.shapes.map(elementOf)]));
  }, [drawing]);

  const show = (legible: boolean): void => {
    const node = svg.current!.querySelector('.node[data-phase="current"]');
    if (node) camera.current!.show(node, legible);
  };
  useLayoutEffect(() => {
    camera.current = createCamera(svg.current!.parentElement!, svg.current!, () => show(true));
    return camera.current.destroy;
  }, []);
  useLayoutEffect(() => show(false), [index]);

  function selectNode(id: string): void {
    const { numbers } = visits.get(id)!;
    onSelect((numbers.find((number) => number > index + 1) ?? numbers[0]) - 1);
  }

  const group = (kind: string, part: DrawnPart): JSX.Element => (
    <g key={part.id} class={kind} data-id={part.id} data-phase={phases.edges.get(part.id)}>
      {shapes.get(part)}
    </g>
  );
  const layerOf = ({ id }: DrawnPart): number => LAYERS.indexOf(phases.edges.get(id));
  return (
    <Stage {...{ drawing, svg, camera }} label={`The graph ${run.graphName ?? "of the run"}`}>
      <g>{drawing.clusters.map((part) => group("cluster", part))}</g>
      <g>
        {drawing.edges.toSorted((a, b) => layerOf(a) - layerOf(b))
          .map((part) => group("edge", part))}
      </g>
      <g>{drawing.labels.map((part) => group("edge-label", part))}</g>
      <g>
        {drawing.nodes.map((node) => (
          <DiagramNode
            key={node.id}
            node={node}
            run={run}
            index={index}
            phase={phases.nodes.get(node.id)}
            visits={visits.get(node.id)}
            onSelect={(byKey) => (byKey || !camera.current!.dragged()) && selectNode(node.id)}
            onFocus={(element) => camera.current!.show(element)}
          >
            {shapes.get(node)}
          </DiagramNode>
        ))}
      </g>
    </Stage>
  );
}
