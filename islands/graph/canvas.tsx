import { type ComponentChildren, h, type JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { RunOutline } from "../../components/graph/replay_data.ts";
import { Icon, type IconName } from "../../components/icons.tsx";
import { type Camera, createCamera } from "./camera.ts";
import type { Drawing, DrawnPart, Shape } from "./drawing.ts";
import { BADGE_REACH, DiagramNode } from "./diagram_node.tsx";
import { type Phase, phasesAt, visitsByNode } from "./marks.ts";

export { draw } from "./drawing.ts";

export interface DiagramProps {
  run: RunOutline;
  index: number;
  onSelect: (index: number) => void;
}

const MARGIN = BADGE_REACH + 2;
/** A small diagram is enlarged this much at most. */
const LARGEST_FIT = 1.2;
/** Where edges share a stretch, the later in this order is on top. */
const LAYERS: (Phase | undefined)[] = [undefined, "ahead", "past", "parallel", "current"];

/** A drawing with the run marked on it. */
export function Canvas(
  { run, index, onSelect, drawing }: DiagramProps & { drawing: Drawing },
): JSX.Element {
  const svg = useRef<SVGSVGElement>(null);
  const camera = useRef<Camera>();
  const visits = useMemo(() => visitsByNode(run), [run]);
  const phases = useMemo(() => phasesAt(run, index), [run, index]);
  // Preact skips an element that it was given before, so a step redraws no shape.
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
  const zoom = (icon: IconName, label: string, move: "zoomIn" | "zoomOut" | "fit"): JSX.Element => (
    <button
      type="button"
      class="button square"
      aria-label={label}
      title={label}
      onClick={() => camera.current![move]()}
    >
      <Icon name={icon} />
    </button>
  );
  const [width, height] = [drawing.width + 2 * MARGIN, drawing.height + MARGIN];
  return (
    <div class="diagram">
      <div class="diagram-frame">
        <div class="diagram-stage">
          <svg
            ref={svg}
            role="group"
            aria-label={`The graph ${run.graphName ?? "of the run"}`}
            viewBox={`${drawing.left - MARGIN} ${drawing.top - MARGIN / 2} ${width} ${height}`}
            style={{ maxWidth: width * LARGEST_FIT, maxHeight: height * LARGEST_FIT }}
          >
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
          </svg>
        </div>
      </div>
      <div class="diagram-zoom button-group">
        {zoom("minus", "Zoom out", "zoomOut")}
        {zoom("fit", "Fit the diagram", "fit")}
        {zoom("plus", "Zoom in", "zoomIn")}
      </div>
    </div>
  );
}

function elementOf(shape: Shape | string): ComponentChildren {
  if (typeof shape === "string") return shape;
  return h(shape.tag, shape.attributes, shape.children.map(elementOf));
}
