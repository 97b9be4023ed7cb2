import { clip } from "../text/format.ts";
import { type AttributeTerm, clueOf } from "./attribute_term.ts";
import type { Condition, Filter, TextPart } from "./filter.ts";
import { FILTERS } from "./filters.ts";
import { foldCase } from "./fold.ts";
import { readValue } from "./keyed_filters.ts";
import { nearestName } from "./nearest_name.ts";
import { hasWord } from "./plain_word.ts";
import { foldContent } from "./span_text.ts";

/** A search is never cut, for that would widen it. Past this it is refused. */
const MAX_LENGTH = 2000;
const MAX_TEXTS = 16;

/** A search that cannot be understood. The message says how to put it right. */
export class QueryError extends Error {
  override name = "QueryError";
}

export interface TextTerm {
  /** Folded. */
  text: string;
  /** For `findText`. A trace that lacks the text in this part may still have it elsewhere. */
  part?: TextPart;
  /** For `attr.`, where the text is only what a matching span must have in its bytes. */
  attribute?: AttributeTerm;
  excluded: boolean;
}

/** A trace matches when it passes every condition and every text term. */
export interface Query {
  conditions: Condition[];
  texts: TextTerm[];
  /** Folded texts that every match has where plain words are looked for. They let a scan skip ahead. */
  words: string[];
  /** No match started earlier, so a scan can stop there. Milliseconds since the epoch. */
  sinceMs: number;
  /** Every match started before this. */
  untilMs: number;
  readsNotes: boolean;
  /** A condition asks what became of a pause, which only the rest of its thread tells. */
  readsPauses: boolean;
  /** A condition reads a trace's question or thread, which are stored apart from its figures. */
  readsTexts: boolean;
  readsDetails: boolean;
}

export interface Term {
  /** As it was typed. */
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
/** By the part of the name before the key. */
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
  refuseSlips(terms, now);
  for (const term of terms) {
    const { filter, value, excluded } = term;
    if (filter?.attribute !== undefined) {
      const [key, test] = [filter.attribute, hasValue(term) && readValue(value)];
      if (!test) throw badValue(term, filter);
      query.texts.push({ text: clueOf(key, value), attribute: { key, test }, excluded });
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
    // Words go first: they rule out the most traces for the least work.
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

/** A key keeps its case, as it is the user's own. */
function filterNamed(name: string): Filter | undefined {
  const [, family, bare, quoted] = /^(\w+)\.(?:([^"].*)|"(.*)")$/s.exec(name) ?? [];
  const keyed = BY_FAMILY.get(family?.toLowerCase());
  if (!keyed) return BY_NAME.get(name.toLowerCase());
  const key = bare ?? quoted.replaceAll('""', '"');
  return { ...keyed, name: `${family.toLowerCase()}.${key}`, ...keyed.withKey!(key) };
}

/** Taken for a word, the `OR` between two filters would find nothing, and not say why. */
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
 * For a search that finds nothing: the same search with its misspelt filters put right.
 *
 * @example
 * correctSearch("refund staus:failed")?.q; // "refund status:failed"
 */
export function correctSearch(q: string): { hint: string; q: string } | undefined {
  const terms = readTerms(q);
  const slip = findSlip(terms);
  const corrected = terms.map((term) => findSlip([term])?.meant ?? term.source);
  return slip && { hint: slip.hint, q: corrected.join(" ") };
}

/** Excluded, a misspelt filter would match every trace, with no empty list to give the hint on. */
function refuseSlips(terms: readonly Term[], now: number): void {
  for (const term of terms) {
    const slip = findSlip([term]);
    if (!slip || !(term.excluded || hasTellingValue(slip.meant, now))) continue;
    throw new QueryError(`${slip.hint} To search for the word itself, put it in quotes.`);
  }
}

/** As `failed` tells of `status:`. Any word could be a name, and any number a port or an id. */
function hasTellingValue(source: string, now: number): boolean {
  const [{ filter, value }] = readTerms(source);
  const reads = (text: string): boolean => filter?.read?.(text, now) !== undefined;
  return reads(value) && !reads("word") && Number.isNaN(Number(value));
}

/** The first word that has the form of a filter, and nearly the name of one. */
function findSlip(terms: readonly Term[]): { hint: string; meant: string } | undefined {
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
