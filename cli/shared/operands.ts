import { existsSync } from "node:fs";
import { readTerms } from "../../model/search/query.ts";

/**
 * Tells id prefixes from paths. Hex digits are an id, even where a folder such as `cafe` exists:
 * `./cafe` names that.
 */
export function splitIds(
  operands: readonly string[],
  most: number,
  advice = "",
): { ids: string[]; paths: string[] } {
  const { ids = [], paths = [] } = Object.groupBy(
    operands,
    (operand) => /^[\da-f]{1,32}$/i.test(operand) ? "ids" : "paths",
  );
  if (ids.length > most) {
    throw new Error(`Too many ids: ${ids.join(", ")}. Write a path as ./${ids.at(-1)}.`);
  }
  const stray = missingPath(paths);
  if (stray !== undefined) {
    throw new Error(`"${stray}" is neither a trace id nor a file or folder.${advice}`);
  }
  return { ids, paths };
}

/** The first path that names neither a file, a folder nor standard input. */
export function missingPath(paths: readonly string[]): string | undefined {
  return paths.find((path) => path !== "-" && !existsSync(path));
}

/** Tells the terms of a search from paths. A bare word is a term, whatever the folder holds. */
export function splitTerms(
  operands: readonly string[],
  needsTerm = true,
): { terms: string[]; paths: string[] } {
  const { terms = [], paths = [] } = Object.groupBy(operands, (operand) => {
    const isTraceFile = /^[^\s:]+\.(?:jsonl|ndjson|pb|gz)$/.test(operand);
    const exists = /[\\/.]/.test(operand) && existsSync(operand);
    return operand === "-" || isTraceFile || exists ? "paths" : "terms";
  });
  // Something has to be searched for, and it may be the name of a file.
  return terms.length === 0 && needsTerm
    ? { terms: paths.slice(0, 1), paths: paths.slice(1) }
    : { terms, paths };
}

/**
 * The search that a shell split into terms. The shell took the quotes from `text:"out of stock"`,
 * so they are put back. One argument may also be a whole search.
 */
export function joinTerms(terms: readonly string[]): string {
  return terms.map((term) => {
    if (!/\S\s+\S/.test(term) || /["“„]/.test(term)) return term;
    const [{ filter, excluded }, ...others] = readTerms(term);
    if (others.some((other) => other.excluded || other.filter && other.value)) return term;
    if (!filter && !excluded) return terms.length > 1 ? `"${term}"` : term;
    if (!filter) return term.replace(/-(.*)/s, '-"$1"');
    const [, head, value] = /^([^:]*:=?)?(.*)$/s.exec(term)!;
    // No status has a space in it, so `status:failed refund` is two terms.
    const isOneValue = head && (!filter.read || filter.read(value, Date.now()));
    return isOneValue ? `${head}"${value}"` : term;
  }).join(" ");
}

/** Arguments that {@link joinTerms} reads as this search. */
export function asOperands(query: string): string[] {
  return joinTerms([query]) === query ? [query] : readTerms(query).map(({ source }) => source);
}
