import Panzoom from "@panzoom/panzoom";

export interface Camera {
  zoomIn(): void;
  zoomOut(): void;
  fit(): void;
  /** Brings a node into view. `legible` also zooms in on a drawing too small to read. */
  show(node: Element, legible?: boolean): void;
  /** Whether the pointer moved during the last press, which makes it a drag and not a click. */
  dragged(): boolean;
  destroy(): void;
}

const LEGIBLE_SCALE = 0.6;
const MARGIN = 16;

/**
 * Pans and zooms `stage`, which fills its parent. At scale 1 the whole of `svg` fits in it.
 * `onLayout` is called once it is ready, and when a resize has shifted a zoomed drawing.
 */
export function createCamera(stage: HTMLElement, svg: SVGSVGElement, onLayout: () => void): Camera {
  const frame = stage.parentElement!;
  const animate = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const panzoom = Panzoom(stage, {
    canvas: true,
    minScale: 0.5,
    maxScale: 200,
    cursor: "",
    touchAction: "",
    // With `overflow: hidden`, the browser would scroll to a focused node without Panzoom knowing.
    overflow: "clip",
  });
  // Panzoom moves to its starting place in a timer of its own.
  const ready = setTimeout(onLayout);
  const resizes = new ResizeObserver(() => panzoom.getScale() > 1 && onLayout());
  resizes.observe(frame);
  let pressedAt = { x: 0, y: 0 };
  let dragged = false;

  frame.onwheel = (event): void => {
    const step = Math.min(Math.abs(event.deltaY) / (event.ctrlKey ? 30 : 200), 0.6);
    panzoom.zoomWithWheel(event, { step });
  };
  frame.onpointerdown = ({ x, y }): void => void (pressedAt = { x, y });
  frame.onpointerup = ({ x, y }): void => {
    dragged = Math.hypot(x - pressedAt.x, y - pressedAt.y) > 4;
  };
  // Until it is zoomed in, a finger on the drawing scrolls the page.
  stage.addEventListener("panzoomchange", () => {
    frame.classList.toggle("is-zoomed", panzoom.getScale() > 1);
  });

  function show(node: Element, legible = false): void {
    const [box, view, all] = [node, frame, stage].map((part) => part.getBoundingClientRect());
    // The rectangles may be part way through a transition, so the scale is read from them too.
    const scale = all.width / stage.offsetWidth;
    const fitted = svg.getScreenCTM()!.a / scale;
    const zoom = legible && fitted < LEGIBLE_SCALE;
    const inside = box.left > view.left + MARGIN && box.right < view.right - MARGIN &&
      box.top > view.top + MARGIN && box.bottom < view.bottom - MARGIN;
    if (inside && !zoom) return;
    const drawn = svg.getBBox();
    if (zoom) panzoom.zoom(0.9 / fitted);
    /**
     * The pan that centres the node, limited so that no empty space shows beyond the drawing's
     * edge.
     */
    function along(axis: "x" | "y", size: "width" | "height"): number {
      const centring = (all[axis] + all[size] / 2 - box[axis] - box[size] / 2) / scale;
      const overhang = drawn[size] * fitted - (view[size] - 4 * MARGIN) / panzoom.getScale();
      const reach = Math.max(0, overhang / 2);
      return Math.min(reach, Math.max(-reach, centring));
    }
    panzoom.pan(along("x", "width"), along("y", "height"), { animate: animate && !zoom });
  }

  return {
    zoomIn: () => panzoom.zoomIn({ animate }),
    zoomOut: () => panzoom.zoomOut({ animate }),
    fit: () => panzoom.reset({ animate }),
    show,
    dragged: () => dragged,
    destroy(): void {
      clearTimeout(ready);
      resizes.disconnect();
      panzoom.destroy();
    },
  };
}
