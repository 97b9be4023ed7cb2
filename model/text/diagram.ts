import { clip } from "./format.ts";

export const START = "START";
export const END = "END";

export interface Edge {
  /** The id that Mermaid gives the edge when it draws it. */
  id: string;
  from: string;
  to: string;
}

const EDGE = /^(\w+)(?:[[(]\S*)?\s+(?:([\w-]+)@)?(?:-->|-\.->)\s*(?:\|[^|]*\|\s*)?(\w+)/;
const NODE = /^(\w+)[[(]+"([^"#]+)"/;

/** The edges of a Mermaid flowchart in the form that traced graphs send, one on each line. */
export function readEdges(diagram: string): Edge[] {
  const drawn = new Map<string, number>();
  return diagram.split("\n").flatMap((line) => {
    const match = EDGE.exec(line.replace(/"[^"]*"/g, "").trim());
    if (!match) return [];
    const [, from, id, to] = match;
    const earlier = drawn.get(`${from} ${to}`) ?? 0;
    drawn.set(`${from} ${to}`, earlier + 1);
    // Mermaid numbers the edges between two nodes 0, 2, 3 and so on.
    return [{ id: id ?? `L_${from}_${to}_${earlier && earlier + 1}`, from, to }];
  });
}

/** Returns a node's label if that is plain text, and otherwise its id. */
export function nodeLabel(diagram: string, id: string): string {
  const declared = diagram.split("\n").map((line) => NODE.exec(line.trim()));
  return declared.find((match) => match?.[1] === id)?.[2] ?? id;
}

const SHAPES = { box: ["[", "]"], round: ["(", ")"], frame: ["[[", "]]"] };
const LABEL_LENGTH = 60;

/**
 * Escapes a label. The space after "direction" is escaped too, because Mermaid takes any line with
 * `direction TB` in it for a statement, even inside quotes.
 */
function labelOf(text: string): string {
  return clip(text, LABEL_LENGTH).replace(
    /[^\p{L}\p{M}\p{N} .-]|(?<=direction) /gu,
    (character) => `#${character.codePointAt(0)};`,
  );
}

/** Writes a flowchart that parses, and shows its labels as plain text, whatever the names are. */
export class DiagramWriter {
  readonly #ids = new Map<string, string>();
  readonly #stems = new Map<string, number>();
  readonly #lines = new Set([`${START}([${START}])`]);

  /** Declares a node once and gives its id. `notes` are further lines in its box. */
  node(name: string, shape: keyof typeof SHAPES, notes: readonly string[] = []): string {
    const known = this.#ids.get(`${shape} ${name}`);
    if (known) return known;
    const stem = name.slice(0, LABEL_LENGTH).replace(/\W/g, "_");
    const taken = this.#stems.get(stem) ?? 0;
    this.#stems.set(stem, taken + 1);
    // The prefix keeps an id from being a keyword, and its number tells similar names apart.
    const id = `n${taken > 0 ? taken + 1 : ""}_${stem}`;
    this.#ids.set(`${shape} ${name}`, id);
    const label = [name, ...notes].map(labelOf).join("<br/>");
    this.#lines.add(`${id}${SHAPES[shape][0]}"${label || " "}"${SHAPES[shape][1]}`);
    return id;
  }

  /** Gives the edge's id. */
  edge(from: string, to: string, { label = "", isDotted = false } = {}): string {
    const arrow = (isDotted ? "-.->" : "-->") + (label && `|"${labelOf(label)}"|`);
    this.#lines.add(`${from} ${from}-${to}@${arrow} ${to === END ? `${END}([${END}])` : to}`);
    return `${from}-${to}`;
  }

  toString(): string {
    return ["graph TD", ...this.#lines].join("\n  ");
  }
}
