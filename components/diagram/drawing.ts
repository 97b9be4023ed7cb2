import mermaid from "mermaid";

/** An SVG element with nothing left but its geometry and its words. */
export interface Shape {
  tag: string;
  attributes: Record<string, string>;
  children: (Shape | string)[];
}

export interface DrawnPart {
  id: string;
  shapes: Shape[];
}

export interface DrawnNode extends DrawnPart {
  x: number;
  y: number;
  /** The top right corner, from the centre. */
  corner: [number, number];
}

export interface Drawing {
  left: number;
  top: number;
  width: number;
  height: number;
  clusters: DrawnPart[];
  edges: DrawnPart[];
  labels: DrawnPart[];
  nodes: DrawnNode[];
}

const TAGS = new Set("g path rect circle ellipse line polygon polyline text tspan".split(" "));
const GEOMETRY = new Set(
  ("d x y dx dy x1 x2 y1 y2 cx cy r rx ry width height points transform text-anchor " +
    "stroke-dasharray font-weight font-style").split(" "),
);

/**
 * Lays a flowchart out. The source is untrusted, so Mermaid's markup never enters the page: only
 * shapes and words are taken from it, and links, images and styles are left behind.
 */
export async function draw(source: string, fontFamily: string): Promise<Drawing> {
  mermaid.initialize({
    securityLevel: "stricter",
    theme: "classic",
    look: "classic",
    fontFamily,
    themeVariables: { fontFamily, fontSize: "13px" },
    flowchart: {
      curve: "rounded",
      minNodeWidth: 56,
      padding: 11,
      nodeSpacing: 52,
      rankSpacing: 48,
    },
    limits: { maxSourceLength: 500_000 },
  });
  if (!mermaid.detectType(source).startsWith("flowchart")) {
    throw new Error("It is not a flowchart.");
  }
  const { svg } = await mermaid.render("diagram", source);
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  const all = (selector: string): SVGGElement[] => Array.from(root.querySelectorAll(selector));
  if (!root.querySelector(".node")) throw new Error("It has no nodes.");
  const [left, top, width, height] = root.getAttribute("viewBox")!.split(" ").map(Number);
  return {
    ...{ left, top, width, height },
    clusters: all(".cluster").map(partOf),
    edges: all(".edge").map(partOf),
    labels: all(".edgeLabel").map(partOf),
    nodes: all(".node").map(nodeOf),
  };
}

function partOf(element: Element): DrawnPart {
  return { id: element.getAttribute("data-id") ?? "", shapes: shapesIn(element) as Shape[] };
}

function nodeOf(element: Element): DrawnNode {
  const [x = 0, y = 0] = element.getAttribute("transform")?.match(/-?[\d.]+/g)?.map(Number) ?? [];
  const part = partOf(element);
  const box = part.shapes.find(({ tag }) => tag === "rect")?.attributes;
  if (box) box.rx = String(Math.max(8, Number(box.rx ?? 0)));
  return { ...part, x, y, corner: box ? [-Number(box.x), Number(box.y)] : [28, -18] };
}

function shapesIn(parent: Element): (Shape | string)[] {
  return Array.from(parent.childNodes).flatMap((child): (Shape | string)[] => {
    if (!(child instanceof Element)) return child.textContent ? [child.textContent] : [];
    if (child.localName === "a") return shapesIn(child);
    if (!TAGS.has(child.localName)) return [];
    const kept = Array.from(child.attributes).filter(({ name }) => GEOMETRY.has(name));
    const attributes = Object.fromEntries(kept.map(({ name, value }) => [name, value]));
    if (child.classList.contains("marker")) attributes.class = "arrow";
    return [{ tag: child.localName, attributes, children: shapesIn(child) }];
  });
}
