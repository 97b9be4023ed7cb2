// Finds texts however they have been escaped: in JSON at any depth, in Python's repr, in a URL, in
// HTML, in quoted-printable mail, or in a diagram. The escapes are undone one kind at a time, in
// every order, and what is found in a reading is traced back to its place in the original.
import { partitionPoint } from "../search/partition_point.ts";

export interface Found {
  start: number;
  end: number;
  /** Which of the texts it is. */
  index: number;
}

/** A text with some of its escapes undone. */
interface Reading {
  text: string;
  from?: Reading;
  /** The start and the end of each undone escape, in this text and in `from`. */
  edits: { end: number; oldEnd: number; start: number; oldStart: number }[];
}

const MOST_READINGS = 32;
const NAMED = new Map(Object.entries({
  ...{ n: "\n", r: "\r", t: "\t" },
  ...{ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " },
}));

/** The bytes of one character that is not ASCII, each after a mark. */
const utf8After = (mark: string): string =>
  String.raw`${mark}[c-fC-F][\da-fA-F](?:${mark}[89abAB][\da-fA-F]){1,3}`;

const ESCAPES = [
  String.raw`(?<bytes>${utf8After(String.raw`\\x`)})|\\(?:u(?<hex>[\da-fA-F]{4})|` +
  String.raw`(?:U00|x)(?<wide>(?<=0)[\da-fA-F]{6}|(?<=x)[\da-fA-F]{2})|(?<name>[nrt\W]))`,
  String.raw`(?<bytes>${utf8After("%")}|${utf8After("=")})|%(?<hex>[\da-fA-F]{2})`,
  String
    .raw`&?#(?:(?<decimal>\d{1,7})|[xX](?<hex>[\da-fA-F]{1,6}));|[&#](?<name>amp|lt|gt|quot|apos|nbsp);`,
].map((source) => new RegExp(source, "g"));

function unescaped({ bytes, hex, wide, decimal, name }: Record<string, string>): string {
  if (name) return NAMED.get(name) ?? name;
  if (bytes) {
    const pairs = bytes.match(/[\da-f]{2}/gi)!;
    return new TextDecoder().decode(Uint8Array.from(pairs, (pair) => parseInt(pair, 16)));
  }
  return String.fromCodePoint(Math.min(decimal ? +decimal : parseInt(hex ?? wide, 16), 0x10ffff));
}

function undo(from: Reading, escape: RegExp): Reading | undefined {
  const edits: Reading["edits"] = [];
  let [text, done] = ["", 0];
  for (const { 0: found, index: oldStart, groups } of from.text.matchAll(escape)) {
    const start = (text += from.text.slice(done, oldStart)).length;
    text += unescaped(groups!);
    edits.push({ start, end: text.length, oldStart, oldEnd: done = oldStart + found.length });
  }
  return edits.length > 0 ? { text: text + from.text.slice(done), from, edits } : undefined;
}

function* readingsOf(text: string): Generator<Reading> {
  const readings = new Map<string, Reading>([[text, { text, edits: [] }]]);
  for (const reading of readings.values()) {
    yield reading;
    for (const escape of readings.size < MOST_READINGS ? ESCAPES : []) {
      const next = undo(reading, escape);
      if (next && !readings.has(next.text)) readings.set(next.text, next);
    }
  }
}

/** Where a place between two characters of a reading is in the original. */
function originalPlace({ from, edits }: Reading, place: number, side: "start" | "end"): number {
  if (!from) return place;
  const edit = edits[partitionPoint(edits, ({ start }) => start < place) - 1];
  const old = !edit
    ? place
    : place >= edit.end
    ? edit.oldEnd + place - edit.end
    : side === "start"
    ? edit.oldStart
    : edit.oldEnd;
  return originalPlace(from, old, side);
}

/**
 * The pattern for a text. It also matches slugs and form data, which replace spaces, and ids, which
 * replace punctuation with underscores.
 */
function patternOf(text: string): RegExp {
  const forms = new Set([text, text.normalize("NFC"), text.normalize("NFD")]);
  const sources = Array.from(
    forms,
    (form) =>
      form.replace(
        /[\s+_-]*\s[\s+_-]*|[ -/:-@[-`{-~]/g,
        (mark) => /\s/.test(mark) ? String.raw`[\s+_-]{1,200}` : `[\\${mark}_]`,
      ),
  );
  return new RegExp(sources.join("|"), "gi");
}

/**
 * Finds some texts in either case and in any of their spellings.
 *
 * @example
 * new TextFinder(["ann@example.com"]).first("to=Ann%40Example.com"); // { start: 3, end: 20, index: 0 }
 */
export class TextFinder {
  readonly #patterns: RegExp[];

  constructor(texts: readonly string[]) {
    this.#patterns = texts.map(patternOf);
  }

  all(text: string): Found[] {
    const places = new Map<string, Found>();
    for (const found of this.#find(text)) {
      // Several readings may find one place, and the widest takes all of its escapes with it.
      const key = `${found.index} ${found.start}`;
      if (found.end > (places.get(key)?.end ?? 0)) places.set(key, found);
    }
    return [...places.values()];
  }

  /**
   * Finds the first match. With `isBinary` it does not look for escapes, which binary data has by
   * chance everywhere.
   */
  first(text: string, isBinary = false): Found | undefined {
    return this.#find(text, isBinary).next().value;
  }

  *#find(text: string, isBinary = false): Generator<Found, undefined> {
    if (this.#patterns.length === 0) return;
    const isPlain = isBinary || !/[\\%=&#]/.test(text);
    for (const reading of isPlain ? [{ text, edits: [] }] : readingsOf(text)) {
      for (const [index, pattern] of this.#patterns.entries()) {
        if (reading.text.search(pattern) < 0) continue;
        for (const { 0: { length }, index: at } of reading.text.matchAll(pattern)) {
          const start = originalPlace(reading, at, "start");
          yield { start, end: originalPlace(reading, at + length, "end"), index };
        }
      }
    }
  }
}
