import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { placeholder } from "../../model/share/request.ts";
import { type Found, TextFinder } from "../../model/share/text_finder.ts";
import type { Pacer } from "../../model/span/pacer.ts";
import { decodings, isFile, isMedia, SHORTEST_FILE, stretches } from "./encoded.ts";

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** Only a mask that contains one of these can span two tokens of JSON. */
const JSON_MARK = /["[\]{}]|\d\s*,\s*\d/;
const EMAIL = /(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,4}\.[a-z]{2,24}\b/gi;
const KEPT_EMAILS = 1000;
const LARGE_STRETCH = 128 * 1024;
const CACHED_CHARACTERS = 8 * 2 ** 20;
/** How many layers of base64 are looked through. Data that may have more is left out. */
const MAX_LAYERS = 4;
/**
 * Stands in for a mask's number when data cannot be decoded, and so could hide any of the masks.
 */
const UNREADABLE = -1;

interface Masked {
  text: string;
  /** The number of a mask for each place where it was found. */
  hits: number[];
}

type Replacement = [start: number, end: number, by: string];

/**
 * Takes some texts, and on request the embedded files, out of every text that it is given. JSON stays
 * valid, so that states can still be compared. It keeps count of what it removes and what it leaves.
 */
export class Masker {
  readonly found: number[];
  readonly files = new Set<number>();
  readonly removedFiles = new Set<number>();
  readonly emails = new Set<string>();
  readonly #finder: TextFinder;
  readonly #crossesTokens: boolean[];
  readonly #stretches: RegExp;
  readonly #numbers = new Map<string, number>();
  /**
   * Results are cached, because each turn repeats the earlier messages and most stretches are
   * common words.
   */
  readonly #tokens = boundedCache<Masked>();
  readonly #plainTexts = boundedCache<Masked>();
  readonly #decoded = boundedCache<number | false>();

  constructor(masks: readonly string[], private readonly dropsFiles = false) {
    this.found = masks.map(() => 0);
    this.#finder = new TextFinder(masks);
    this.#crossesTokens = masks.map((text) => JSON_MARK.test(text));
    const lengths = masks.map((text) => Math.floor(Buffer.byteLength(text) * 4 / 3));
    this.#stretches = stretches(Math.min(SHORTEST_FILE / 4, ...lengths));
  }

  mask(text: string): string {
    const masked = this.#plainTexts.get(text) ?? this.#mask(text);
    for (const index of masked.hits) this.found[index]++;
    return masked.text;
  }

  /**
   * Searches the large encoded files in a text, and lets other requests in meanwhile. `mask` would
   * search them without a pause, so call this first, and `mask` will find the results remembered.
   */
  async searchLargeFiles(text: string, pacer: Pacer): Promise<void> {
    if (this.found.length === 0 || !mayHaveLargeStretch(text)) return;
    for (const [stretch] of text.matchAll(this.#stretches)) {
      if (pacer.isDue(stretch.length >= LARGE_STRETCH)) await pacer.rest();
      if (stretch.length < LARGE_STRETCH || (this.dropsFiles && isFile(stretch))) continue;
      const key = keyOf(stretch, 1);
      if (this.#decoded.has(key)) continue;
      let index: number | false = false;
      for (index of this.#search(stretch, 1)) if (pacer.isDue(true)) await pacer.rest();
      this.#decoded.set(key, index);
    }
  }

  #mask(text: string): Masked {
    if (!isJson(text)) {
      const masked = this.#maskPlain(text);
      this.#plainTexts.set(text, masked);
      return masked;
    }
    const hits: number[] = [];
    const byToken = text.replace(JSON_TOKEN, (token) => {
      const masked = this.#tokens.get(token) ?? this.#maskToken(token);
      for (const hit of masked.hits) hits.push(hit);
      return masked.text;
    });
    const across = this.#crossesTokens.includes(true)
      ? this.#finder.all(byToken).filter(({ index }) => this.#crossesTokens[index])
      : [];
    return { text: replace(byToken, toReplacements(across, hits)), hits };
  }

  #maskToken(token: string): Masked {
    const value: string = token.startsWith('"') ? JSON.parse(token) : token;
    const { text, hits } = this.#mask(value);
    const masked = { text: text === value ? token : JSON.stringify(text), hits };
    this.#tokens.set(token, masked);
    return masked;
  }

  #maskPlain(text: string): Masked {
    const hits: number[] = [];
    const replacements = toReplacements(this.#finder.all(text), hits);
    for (const { 0: stretch, index } of text.matchAll(this.#stretches)) {
      const by = this.#replacementOf(stretch, hits);
      if (by) replacements.push([index, index + stretch.length, by]);
    }
    const masked = replace(text, replacements);
    for (const [email] of masked.includes("@") ? masked.matchAll(EMAIL) : []) {
      if (this.emails.size < KEPT_EMAILS) this.emails.add(email);
    }
    return { text: masked, hits };
  }

  /**
   * What replaces an encoded stretch, if anything. It is replaced whole, since a part of it is of
   * no use.
   */
  #replacementOf(stretch: string, hits: number[]): string | undefined {
    const file = isFile(stretch);
    if (file && this.dropsFiles) return `LEFT_OUT_${this.#numberOf(stretch)}`;
    const plainly = file ? this.#finder.first(stretch) : undefined;
    const index = plainly?.index ?? this.#maskWithin(stretch, 1);
    if (file) (index === false ? this.files : this.removedFiles).add(this.#numberOf(stretch));
    if (index === false) return undefined;
    if (index === UNREADABLE) return `LEFT_OUT_${this.#numberOf(stretch)}`;
    if (!plainly) hits.push(index);
    return `${placeholder(index)}_IN_${this.#numberOf(stretch)}`;
  }

  /**
   * A number for each distinct stretch, so that a comparison never takes two removed files for the
   * same.
   */
  #numberOf(stretch: string): number {
    const digest = sha256(stretch);
    if (!this.#numbers.has(digest)) this.#numbers.set(digest, this.#numbers.size + 1);
    return this.#numbers.get(digest)!;
  }

  /** The number of a mask whose text is encoded in a stretch. */
  #maskWithin(stretch: string, depth: number): number | false {
    if (this.found.length === 0) return false;
    if (depth > MAX_LAYERS) return UNREADABLE;
    const key = keyOf(stretch, depth);
    let index = this.#decoded.get(key);
    if (index === undefined) {
      this.#decoded.set(key, index = [...this.#search(stretch, depth)].at(-1) ?? false);
    }
    return index;
  }

  /** Yields the result for each text that a stretch decodes to, up to the first with a mask in it. */
  *#search(stretch: string, depth: number): Generator<number | false> {
    for (const text of decodings(stretch)) {
      const index = text === null ? UNREADABLE : this.#maskIn(text, isMedia(stretch), depth);
      yield index;
      if (index !== false) return;
    }
  }

  #maskIn(decoded: string, isBinary: boolean, depth: number): number | false {
    const mask = this.#finder.first(decoded, isBinary);
    if (mask) return mask.index;
    for (const [inner] of decoded.matchAll(this.#stretches)) {
      const index = this.#maskWithin(inner, depth + 1);
      if (index !== false) return index;
    }
    return false;
  }
}

/** A large stretch has no space, so it covers one of these windows that has none. */
function mayHaveLargeStretch(text: string): boolean {
  const window = LARGE_STRETCH / 2;
  for (let at = 0; at + window <= text.length; at += window) {
    if (!text.slice(at, at + window).includes(" ")) return true;
  }
  return false;
}

/** Inside JSON text, a stretch ends with the backslashes of the quotation mark that follows it. */
function keyOf(stretch: string, depth: number): string {
  if (stretch.length < LARGE_STRETCH) return `${depth} ${stretch}`;
  let end = stretch.length;
  while (stretch[end - 1] === "\\") end--;
  return `${depth}#${sha256(stretch.slice(0, end))}`;
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}

function boundedCache<T extends object | number | boolean>(): LRUCache<string, T> {
  return new LRUCache({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (_, key) => key.length + 64,
  });
}

function isJson(text: string): boolean {
  if (!/^\s*[[{"]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function toReplacements(places: readonly Found[], hits: number[]): Replacement[] {
  return places.map(({ start, end, index }) => {
    hits.push(index);
    return [start, end, placeholder(index)];
  });
}

/** Replacements that overlap become one. */
function replace(text: string, replacements: Replacement[]): string {
  let [result, done] = ["", 0];
  for (const [start, end, by] of replacements.sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (start >= done) result += text.slice(done, start) + by;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
