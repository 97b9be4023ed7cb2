import { END, START } from "../values/langchain_shapes.ts";

/** A way from one node to another. */
export interface Edge {
  source: string;
  target: string;
  /** The router's answer that leads here. */
  label?: string;
  /** A target that a command, a send or a router without a path map may choose. */
  possible?: boolean;
}

/** A graph as Mermaid source. */
export interface Diagram {
  source: string;
  /** Each node's id in the source, by name. */
  ids: Map<string, string>;
}

/** Words that Mermaid's flowchart grammar, or a plain object, does not accept as an id. */
const RESERVED = (
  "START END end graph flowchart subgraph style linkStyle class classDef click call href " +
  "default direction interpolate accTitle accDescr swimlane _self _blank _parent _top"
).split(" ").concat(Object.getOwnPropertyNames(Object.prototype));

/** Draws a graph with nodestep's ids: `think`, and `think-act` for an edge. */
export function drawDiagram(nodes: string[], edges: Edge[]): Diagram {
  const nodeId = uniqueIds("_", RESERVED);
  const edgeId = uniqueIds("-", []);
  const ids = new Map(nodes.map((name) => [name, nodeId(safeId(name))]));
  const lines = ["graph TD", "  START([START])"];
  const declared = new Set<string>();
  const declare = (name: string): void => {
    if (declared.has(name) || !ids.has(name)) return;
    declared.add(name);
    lines.push(`  ${ids.get(name)}["${escapeLabel(name)}"]`);
  };
  const rank = (edge: Edge): number =>
    edge.possible ? 3 : edge.label !== undefined ? 2 : edge.source === START ? 0 : 1;

  for (const { source, target, label, possible } of edges.toSorted((a, b) => rank(a) - rank(b))) {
    const from = source === START ? "START" : ids.get(source);
    const to = target === END ? "END" : ids.get(target);
    if (!from || !to) continue;
    declare(source);
    declare(target);
    const arrow = possible ? "-.->" : label === undefined ? "-->" : `-->|"${escapeLabel(label)}"|`;
    lines.push(`  ${from} ${edgeId(`${from}-${to}`)}@${arrow} ${to === "END" ? "END([END])" : to}`);
  }
  nodes.forEach(declare);
  return { source: lines.join("\n"), ids };
}

function safeId(name: string): string {
  // Mermaid reads "direction" at the end of a line, with "TB" on the next, as a statement.
  return name.replace(/\W/gu, "_").replace(/(?<=.direction)$/, "_") || "_";
}

/** Hands out ids, adding `<separator>2`, `<separator>3` and so on to one that is taken. */
function uniqueIds(separator: string, reserved: string[]): (base: string) => string {
  const taken = new Set(reserved);
  const suffixes = new Map<string, number>();
  return (base) => {
    let id = base;
    let suffix = suffixes.get(base) ?? 1;
    while (taken.has(id)) id = `${base}${separator}${++suffix}`;
    suffixes.set(base, suffix);
    taken.add(id);
    return id;
  };
}

/** Escapes what would end the label, or be read as HTML, Markdown, maths or a directive. */
function escapeLabel(text: string): string {
  const special = /[#"&<>|`%$\\:@\p{Cc}\u2028\u2029]|(?<=direction)\s|^\s/gu;
  return (text || " ").replace(special, (character) => `#${character.codePointAt(0)};`);
}
