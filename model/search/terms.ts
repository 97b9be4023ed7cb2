// Writes the terms of a search.

function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

/**
 * A filter as a term of a search, quoted where it has to be.
 *
 * @example
 * filterTerm("text", "out of stock"); // text:"out of stock"
 */
export function filterTerm(name: string, value: string): string {
  const [, exact, rest] = /^(=?)(.*)$/s.exec(value)!;
  return `${name}:${exact}${/[\s"“„]|^$/.test(rest) ? quoted(rest) : rest}`;
}

/**
 * The term that matches exactly this name, in this case and without wildcards.
 *
 * @example
 * nameTerm("batch", "Nightly run"); // batch:="Nightly run"
 */
export function nameTerm(filter: string, name: string): string {
  return filterTerm(filter, `=${name}`);
}

/**
 * The name of a filter that takes a key.
 *
 * @example
 * keyedName("meta", "app version"); // meta."app version"
 */
export function keyedName(family: "meta" | "score" | "attr", key: string): string {
  return `${family}.${/^[^\s:<>"]+$/.test(key) ? key : quoted(key)}`;
}

/** An edge as `edge:` takes it. */
export function edgeName(from: string, to: string): string {
  return `${from}>${to}`;
}

/** The name of a node or an edge in one particular graph, as `node:` and `edge:` take it. */
export function inGraph(graph: string, name: string): string {
  return `${graph}/${name}`;
}

export function joinSearch(...terms: (string | null | undefined | false)[]): string {
  return terms.filter(Boolean).join(" ");
}
