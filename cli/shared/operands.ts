import { existsSync } from "node:fs";

/**
 * Tells id prefixes from paths. Hex digits are an id, even where a folder such as `cafe` exists:
 * `./cafe` names that.
 */
export function splitIds(
  operands: readonly string[],
  most: number,
): { ids: string[]; paths: string[] } {
  const { ids = [], paths = [] } = Object.groupBy(
    operands,
    (operand) => /^[\da-f]{1,32}$/i.test(operand) ? "ids" : "paths",
  );
  if (ids.length > most) {
    throw new Error(`Too many ids: ${ids.join(", ")}. Write a path as ./${ids.at(-1)}.`);
  }
  const stray = paths.find((path) => path !== "-" && !existsSync(path));
  if (stray !== undefined) {
    throw new Error(`"${stray}" is neither a trace id nor a file or folder.`);
  }
  return { ids, paths };
}

/** Tells the terms of a search from paths. A bare word is a term, whatever the folder holds. */
export function splitTerms(operands: readonly string[]): { terms: string[]; paths: string[] } {
  const { terms = [], paths = [] } = Object.groupBy(operands, (operand) => {
    const isTraceFile = /^[^\s:]+\.(?:jsonl|ndjson|pb|gz)$/.test(operand);
    const exists = /[\\/.]/.test(operand) && existsSync(operand);
    return operand === "-" || isTraceFile || exists ? "paths" : "terms";
  });
  // Something has to be searched for, and it may be the name of a file.
  return terms.length === 0
    ? { terms: paths.slice(0, 1), paths: paths.slice(1) }
    : { terms, paths };
}

/**
 * The search that a shell split into terms. The shell took the quotes from `text:"out of stock"`,
 * so they are put back. One argument alone may also be a whole search.
 */
export function joinTerms(terms: readonly string[]): string {
  return terms.map((term) => {
    const [, head = "", rest] = /^(-?(?:[a-z]+:=?)?)(.*)$/s.exec(term)!;
    if (!/\s/.test(rest) || /"|\s(?:-\S|[a-z]+[:<>]\S)/.test(rest)) return term;
    return terms.length > 1 || /^-?(?:text|error):/.test(head) ? `${head}"${rest}"` : term;
  }).join(" ");
}
