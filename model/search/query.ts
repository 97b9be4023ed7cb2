import { clip } from "../text/format.ts";
import { type AttributeTerm, requiredTextOf } from "./attribute_term.ts";
import type { Condition, Filter, TextPart } from "./filter.ts";
import { FILTERS } from "./filters.ts";
import { foldCase } from "./fold.ts";
import { readValue } from "./keyed_filters.ts";
import { nearestName } from "./nearest_name.ts";
import { hasWord } from "./plain_word.ts";
import { foldContent } from "./span_text.ts";

/** A longer search is refused. Cutting it short would make it match more traces. */
const MAX_LENGTH = 2000;
const MAX_TEXTS = 16;

/** A search that cannot be understood. The message says how to put it right. */
export class QueryError extends Error {
  override name = "QueryError";
}

export interface TextTerm {
  /** The text to find, already folded. */
  text: string;
  /** Limits the search to prompts, answers or tool results. */
  part?: TextPart;
  /** Set for `attr.`. The text is then only something that a matching span must contain. */
  attribute?: AttributeTerm;
  excluded: boolean;
}

/** A trace matches when it passes every condition and every text term. */
export interface Query {
  conditions: Condition[];
  texts: TextTerm[];
  /**
   * Folded texts that every match has in a field that plain words search. A scan skips the pages
   * that lack one.
   */
  words: string[];
  /**
   * No match started before this time, in milliseconds since the epoch, so a scan can stop there.
   */
  sinceMs: number;
  /** Every match started before this. */
  untilMs: number;
  readsNotes: boolean;
  /** A condition asks whether a pause was answered, which only the rest of its thread shows. */
  readsPauses: boolean;
  /** A condition reads a long field, such as the question. Those are loaded only on demand. */
  readsTexts: boolean;
  readsDetails: boolean;
}

export interface Term {
  /** The whole term as it was typed. */
  source: string;
  excluded: boolean;
  filter?: Filter;
  value: string;
}

// Phones and word processors turn quotes into “these” or „these“.
const FILTER_VALUE = /(=?)(?:"((?:[^"]|"")*)"|[“„]([^“”„]*)[”“])|(\S*)/y;
const PLAIN_VALUE = /()(?:"([^"]*)"|[“„]([^“”„]*)[”“])|(\S*)/y;

const BY_NAME = new Map(
  FILTERS.filter(({ withKey }) => !withKey)
    .flatMap((filter) => [[filter.name, filter], [filter.alias ?? filter.name, filter]]),
);
/** The filters that take a key, by the part of their name before it. */
const BY_FAMILY = new Map(
  FILTERS.filter(({ withKey }) => withKey).map((filter) => [filter.name.split(".")[0], filter]),
);
const KEYED_NAME = String.raw`(?:${
  [...BY_FAMILY.keys()].join("|")
})\.(?:"(?:[^"]|"")+"|[^\s:<>"]+)`;
const TERM_START = String
  .raw`(?=\S)(-(?=[^\s-]))?(?:(${KEYED_NAME}|[a-z]+(?:\.[a-z]+)?)(:|(?=[<>])))?`;

/**
 * Reads a search.
 *
 * @example
 * parseQuery('refund status:failed -text:"out of stock"', Date.now());
 *
 * @throws {QueryError} if a filter has a bad value, follows `AND`, `OR` or `NOT`, or is
 * plainly misspelt.
 */
export function parseQuery(q: string, now: number): Query {
  const query: Query = {
    conditions: [],
    texts: [],
    words: [],
    sinceMs: -Infinity,
    untilMs: Infinity,
    readsNotes: false,
    readsPauses: false,
    readsTexts: false,
    readsDetails: false,
  };
  const terms = readTerms(q);
  refuseOperators(terms);
  refuseTypos(terms, now);
  for (const term of terms) {
    const { filter, value, excluded } = term;
    if (filter?.attribute !== undefined) {
      const [key, test] = [filter.attribute, hasValue(term) && readValue(value)];
      if (!test) throw badValue(term, filter);
      query.texts.push({ text: requiredTextOf(key, value), attribute: { key, test }, excluded });
      query.readsDetails = true;
      continue;
    }
    if (filter && !filter.read) {
      const text = foldContent(value);
      if (text === "") throw badValue(term, filter);
      query.texts.push({ text, part: filter.part, excluded });
      continue;
    }
    const passes = filter ? hasValue(term) && filter.read!(value, now) : hasWord(foldCase(value));
    if (!passes) throw badValue(term, filter!);
    // Plain words are tested first, because they tend to rule out the most traces.
    if (excluded) query.conditions.push((trace) => !passes(trace));
    else query.conditions[filter ? "push" : "unshift"](passes);
    if (!excluded) query.words.push(...filter ? filter.words?.(value) ?? [] : [foldCase(value)]);
    if (!excluded && filter?.bounds) {
      const [sinceMs, untilMs] = filter.bounds(value, now);
      query.sinceMs = Math.max(query.sinceMs, sinceMs);
      query.untilMs = Math.min(query.untilMs, untilMs);
    }
    query.readsDetails ||= filter?.readsDetails ?? false;
    query.readsTexts ||= !filter || filter.words !== undefined || !!filter.readsTexts;
    query.readsPauses ||= filter?.readsPauses ?? false;
    query.readsNotes ||= filter?.readsNotes ?? false;
  }
  if (query.texts.length > MAX_TEXTS) {
    throw new QueryError(
      `A search may have ${MAX_TEXTS} text: filters, not ${query.texts.length}.`,
    );
  }
  return query;
}

/** Whether the search matches every trace because it asks for nothing. */
export function isEmpty({ conditions, texts }: Query): boolean {
  return conditions.length + texts.length === 0;
}

/**
 * The words, phrases and filters of a search.
 *
 * @throws {QueryError} if it is too long, or a quote is not closed.
 */
export function readTerms(q: string): Term[] {
  if (q.length > MAX_LENGTH) {
    throw new QueryError(`A search may have ${MAX_LENGTH} characters, not ${q.length}.`);
  }
  const terms: Term[] = [];
  const start = new RegExp(TERM_START, "gi");
  for (let match; (match = start.exec(q));) {
    const [head, minus = "", name = "", colon] = match;
    const excluded = minus !== "";
    const after = match.index + head.length;
    let filter = filterNamed(name);
    if (!colon && !filter?.compares) filter = undefined;
    // In a pasted "Error: no such order", the first word is no filter.
    if (!excluded && /[A-Z]/.test(name) && !q.charAt(after).trim()) filter = undefined;

    const from = filter ? after : match.index + Number(excluded);
    const pattern = filter ? FILTER_VALUE : PLAIN_VALUE;
    pattern.lastIndex = from;
    const [, exact, straight, curly, word] = pattern.exec(q)!;
    const phrase = straight ?? curly;
    start.lastIndex = pattern.lastIndex;
    const source = q.slice(match.index, pattern.lastIndex);
    const value = filter
      ? word ?? exact + phrase.replaceAll('""', '"')
      : phrase?.replace(/\s+/g, " ") ?? word.replace(/^"+|(?<!")"+$/g, "");
    if (filter && /^=?"/.test(word ?? "")) {
      throw new QueryError(`The quote in ${clip(source)} is not closed.`);
    }
    if (filter || value.trim()) terms.push({ source, excluded, filter, value });
  }
  return terms;
}

/** A filter's name may be in any case, but a key's case matters. */
function filterNamed(name: string): Filter | undefined {
  const [, family, bare, quoted] = /^(\w+)\.(?:([^"].*)|"(.*)")$/s.exec(name) ?? [];
  const keyed = BY_FAMILY.get(family?.toLowerCase());
  if (!keyed) return BY_NAME.get(name.toLowerCase());
  const key = bare ?? quoted.replaceAll('""', '"');
  return { ...keyed, name: `${family.toLowerCase()}.${key}`, ...keyed.withKey!(key) };
}

/**
 * Refuses `AND`, `OR` and `NOT` before a filter. As plain words they would silently match nothing.
 */
function refuseOperators(terms: readonly Term[]): void {
  const operator = terms.find(({ source }, at) =>
    /^(?:AND|OR|NOT)$/.test(source) && terms[at + 1]?.filter
  );
  if (!operator) return;
  throw new QueryError(
    `There is no ${operator.source}: a trace has to match every term. A minus excludes, as in ` +
      "-status:completed, and status:failed,paused finds either.",
  );
}

/**
 * Returns the search with its misspelt filters corrected, to suggest when it finds nothing.
 *
 * @example
 * correctSearch("refund staus:failed")?.q; // "refund status:failed"
 */
export function correctSearch(q: string): { hint: string; q: string } | undefined {
  const terms = readTerms(q);
  const typo = findTypo(terms);
  const corrected = terms.map((term) => findTypo([term])?.meant ?? term.source);
  return typo && { hint: typo.hint, q: corrected.join(" ") };
}

/**
 * Refuses a misspelt filter if its value makes the typo certain, or if it is excluded. An excluded
 * one would match every trace, so the hint that an empty list shows would never appear.
 */
function refuseTypos(terms: readonly Term[], now: number): void {
  for (const term of terms) {
    const typo = findTypo([term]);
    if (!typo || !(term.excluded || hasDistinctiveValue(typo.meant, now))) continue;
    throw new QueryError(`${typo.hint} To search for the word itself, put it in quotes.`);
  }
}

/**
 * Whether the value is one that only this filter would take, as `failed` is for `status:`. A filter
 * that takes any word proves nothing, and neither does a number, which may be a port or an id.
 */
function hasDistinctiveValue(source: string, now: number): boolean {
  const [{ filter, value }] = readTerms(source);
  const reads = (text: string): boolean => filter?.read?.(text, now) !== undefined;
  return reads(value) && !reads("word") && Number.isNaN(Number(value));
}

/** Finds the first plain word that looks like a filter and is close to the name of one. */
function findTypo(terms: readonly Term[]): { hint: string; meant: string } | undefined {
  for (const { source, filter } of terms) {
    const [, minus, typed, rest] = /^(-?)([a-z.]{1,20})([:<>](?!\/\/).+)$/is.exec(source) ?? [];
    const name = !filter && typed && nearestName(typed.toLowerCase(), [...BY_NAME.keys()]);
    if (!name || (rest[0] !== ":" && !BY_NAME.get(name)!.compares)) continue;
    const meant = minus + name + rest;
    return { hint: `There is no filter "${typed}". Did you mean ${clip(meant)}?`, meant };
  }
}

function hasValue({ value, source }: Term): boolean {
  return !/^=?\s*$/.test(value) || /:="\s*"$/.test(source);
}

function badValue(term: Term, { name, takes, example }: Filter): QueryError {
  const { source, value } = term;
  return new QueryError(
    hasValue(term)
      ? `${name}: takes ${takes}, not "${clip(value)}".`
      : `${name}: needs a value straight after the colon, as in ${example}. ` +
        `To search for the word itself, write "${clip(source.replace(/^-|"/g, ""))}" in quotes.`,
  );
}
