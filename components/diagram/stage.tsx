import { type ComponentChildren, h, type JSX, type RefObject } from "preact";
import { Icon, type IconName } from "../icons.tsx";
import type { Camera } from "./camera.ts";
import { BADGE_REACH } from "./diagram_node.tsx";
import type { Drawing, Shape } from "./drawing.ts";

const MARGIN = BADGE_REACH + 2;
/** A small diagram is enlarged this much at most. */
const LARGEST_FIT = 1.2;

interface StageProps {
  drawing: Drawing;
  label: string;
  svg: RefObject<SVGSVGElement>;
  camera: { current: Camera | undefined };
  children: ComponentChildren;
}

/** The frame that a drawing pans and zooms in, with its buttons. */
export function Stage({ drawing, label, svg, camera, children }: StageProps): JSX.Element {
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
            aria-label={label}
            viewBox={`${drawing.left - MARGIN} ${drawing.top - MARGIN / 2} ${width} ${height}`}
            style={{ maxWidth: width * LARGEST_FIT, maxHeight: height * LARGEST_FIT }}
          >
            {children}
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

export function elementOf(shape: Shape | string): ComponentChildren {
  if (typeof shape === "string") return shape;
  return h(shape.tag, shape.attributes, shape.children.map(elementOf));
}
